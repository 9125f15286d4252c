# What is gross on any diesel. The limits are estimates: replace them with the maker's.
channels:
  lube_oil_inlet_press_bar: {guard: {below: 1, collapse: 0.33, if_low: oil_pressure_loss}}
  lube_oil_inlet_temp_c: {guard: {above: 115, if_high: lube_oil_cooling_weak}}
  jacket_outlet_temp_c: {guard: {above: 108, if_high: jacket_cooling_weak}}
  jacket_press_bar: {guard: {collapse: 0.5, if_low: cooling_water_loss}}
  exhaust_temp_c:
    guard: {above: 600, from_siblings: 80, if_low: dead_cylinder, if_high: exhaust_valve_leak}
  cooling_water_temp_c: {guard: {above: 108, from_siblings: 15, if_high: jacket_cooling_weak}}
  piston_oil_temp_c: {guard: {from_siblings: 15, if_high: ring_blow_by}}
  liner_temp_c: {guard: {above: 280, from_siblings: 60, if_high: liner_scuffing}}
  under_piston_temp_c: {guard: {above: 140, from_siblings: 35, if_high: scavenge_fire}}
  main_bearing_temp_c: &bearing {guard: {above: 120, from_siblings: 20, rise: 20, if_high: bearing_overheating}}
  crankpin_bearing_temp_c: *bearing
  crosshead_bearing_temp_c: *bearing
  thrust_bearing_temp_c: *bearing
  oil_mist_mgl: {guard: {above: 1.25, rise: 0.3, if_high: bearing_oil_mist}}
  turbine_inlet_temp_c: {guard: {above: 700, if_high: turbocharger_fouling}}
