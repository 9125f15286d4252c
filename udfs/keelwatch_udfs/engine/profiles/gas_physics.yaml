# Each mode has its own expectation. In the other mode, a fuel's sensors stand still.
operation:
  modes: {fuel_mode: null, gas_flow_kgh: 10}

channels:
  gas_flow_kgh: {lost_at_zero: true, may_rest: true, paper_drops: fuel status}
  # On gas these are a trickle, of which a share would be nothing.
  fuel_flow_lph: {may_rest: true, relative: 500}
  fuel_flow_kgh: {may_rest: true, relative: 500}
  gas_press_bar: {relative: 1, least_deviation: 0.1, may_rest: true}
  pilot_fuel_flow_kgh: {relative: 1, least_deviation: 0.3, may_rest: true}
  pilot_fuel_press_bar: {relative: 10, least_deviation: 0.1, may_rest: true}
  knock_pct: {least_deviation: 10, less_likely: [10, 1], least_mean_deviation: 15, may_rest: true}

faults:
  knocking:
    title: Knocking on gas
    check: Check this unit's gas valve and pilot injector, and the charge air temperature
    part: {knock_pct: 30, pmax_bar: 8}
    needs: knock_pct
