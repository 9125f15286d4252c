# What an engine that also burns gas may log besides.
channels:
  fuel_mode: {label: Fuel mode, role: ignored, range: [0, 20]}
  gas_flow_kgh: {label: Gas flow, unit: kg/h, role: operational, range: [-50, 20000]}
  gas_press_bar: {label: Gas pressure, unit: bar, role: global, range: [-1, 500]}
  pilot_fuel_flow_kgh: {label: Pilot fuel flow, unit: kg/h, role: global, range: [0, 2000]}
  pilot_fuel_press_bar: {label: Pilot fuel pressure, unit: bar, role: global, range: [0, 2500]}
  knock_pct: {part_of: cylinder, label: knock, unit: "%", range: [0, 150]}
