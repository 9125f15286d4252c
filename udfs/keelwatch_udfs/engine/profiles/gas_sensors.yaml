# What an engine that also burns gas may log besides.
channels:
  fuel_mode: {label: Fuel mode, role: ignored, range: [0, 20],
    words: [fuel|gas mode (gas status active)]}
  gas_flow_kgh: {label: Gas flow, unit: kg/h, role: operational, range: [-50, 20000],
    words: [gas flow|consumption (fuel mass inlet meter consumption)]}
  gas_press_bar: {label: Gas pressure, unit: bar, role: global, range: [-1, 500],
    words: [gas press (fuel inlet main)]}
  pilot_fuel_flow_kgh: {label: Pilot fuel flow, unit: kg/h, role: global, range: [0, 2000],
    words: [pilot flow|consumption (fuel oil mass inlet consumption)]}
  pilot_fuel_press_bar: {label: Pilot fuel pressure, unit: bar, role: global, range: [0, 2500],
    words: [pilot (fuel oil rail inlet)]}
  knock_pct: {part_of: cylinder, label: knock, unit: "%", range: [0, 150],
    words: [knock (level index)]}
