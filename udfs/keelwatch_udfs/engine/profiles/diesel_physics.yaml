# How a healthy diesel behaves. The figures are estimates, which each engine's history refines.
operation:
  speed: engine_speed_rpm
  ground_speed: ground_speed_kn
  latitude: latitude_deg
  longitude: longitude_deg
  # What a sensor may show on an engine that stands still, whatever its size.
  at_rest_below:
    engine_speed_rpm: 5
    load_pct: 1
    power_kw: 3
    torque_knm: 1
    fuel_flow_kgh: 1
    fuel_flow_lph: 1
    turbo_speed_rpm: 500
    exhaust_temp_c: 130
    pitch_pct: 3
  orders: [engine_speed_rpm, pitch_pct]
  load: [load_pct, power_kw, gas_flow_kgh, fuel_flow_kgh, fuel_flow_lph, fuel_index_pct, engine_speed_rpm, pitch_pct]

derived:
  climate_c: {as: climate, of: latitude_deg}
  season_c: {as: season, of: latitude_deg}
  # Flat within a grade, whose few degrees of heater wander say nothing about a changeover.
  gas_oil_share: {as: ramp, of: fuel_inlet_temp_c, between: [115, 50]}
  exhaust_imbalance_c: {as: imbalance, of: exhaust_temp_c}

channels:
  engine_speed_rpm: {load_exponent: 3, lost_at_zero: true}
  engine_speed_ecc_rpm: {repeats: engine_speed_rpm}
  load_pct: {friction: 0.15, lost_at_zero: true}
  power_kw: {friction: 0.15, lost_at_zero: true}
  torque_knm: {repeats: power_kw, lost_at_zero: true}
  pitch_pct: {load_exponent: 2, may_rest: true}
  fuel_index_pct: {may_rest: true}
  # Watched where the power is logged. A new bunker alone moves them by a few per cent.
  fuel_flow_lph:
    load_times: fuel_density_kgm3
    lost_at_zero: true
    paper_drops: fuel status
    relative: 20
    least_deviation: 0.04
    witnesses: [{fuel_density_kgm3: [-0.0011, 0.0003]}, {gas_oil_share: [0, 0.06]}]
  fuel_flow_kgh:
    lost_at_zero: true
    paper_drops: fuel status
    relative: 20
    least_deviation: 0.04
    witnesses: [{gas_oil_share: [-0.04, 0.03]}]
  fuel_total_l: {paper_drops: fuel status}
  fuel_meter_temp_c: {context: true, paper_drops: fuel status}
  fuel_density_kgm3: {context: true, may_rest: true, paper_drops: fuel status}
  fuel_inlet_temp_c: {context: true}
  fuel_inlet_press_bar:
    least_deviation: 0.4
    least_spread_ratio: 1.4
    witnesses: [{gas_oil_share: [-0.27, 0.54]}]

  scav_air_press_bar:
    # At low boost a sensor's own error outweighs those that scale with the reading.
    relative: 0.7
    bends_upward: true
    lost_at_zero: true
    least_deviation: 0.025
    less_likely: [1, 5]
    least_spread_ratio: 3
    budget_share: 4
    witnesses:
      - {intake_air_temp_c: [-0.003, 0.002], engine_room_temp_c: [-0.003, 0.002], exhaust_temp_c: [-0.001, 0.0012]}
      - {gas_oil_share: [0, 0.05]}
  scav_air_press_ecc_bar:
    repeats: scav_air_press_bar
    relative: 0.7
    bends_upward: true
    lost_at_zero: true
    least_deviation: 0.04
    witnesses: [{scav_air_press_bar: [1, 0.02]}]
  scav_air_temp_c:
    least_deviation: 4
    less_likely: [2, 1]
    witnesses:
      - {air_cooler_water_inlet_temp_c: [1, 0.3], sea_water_temp_c: [0.4, 0.4], climate_c: [0.4, 0.4], engine_room_temp_c: [0.3, 0.4]}
  intake_air_temp_c: {context: true}
  engine_room_temp_c: {context: true, may_rest: true}
  sea_water_temp_c: {context: true, may_rest: true}
  ground_speed_kn: {may_rest: true, paper_drops: navigation}
  latitude_deg: {paper_drops: navigation}
  longitude_deg: {paper_drops: navigation}

  jacket_inlet_temp_c:
    least_deviation: 2
    less_likely: [1.6, 1]
    least_spread_ratio: 2
    witnesses: [{sea_water_temp_c: [0, 0.03], climate_c: [0, 0.03]}]
  jacket_outlet_temp_c:
    least_deviation: 2
    least_spread_ratio: 2
    hotter_than: jacket_inlet_temp_c
    witnesses: [{cooling_water_temp_c: [1, 0.1], jacket_inlet_temp_c: [1, 0.1]}]
  jacket_press_bar: {least_deviation: 0.3, less_likely: [1, 2], least_spread_ratio: 1.4}
  lube_oil_inlet_temp_c:
    least_deviation: 3
    witnesses: [{sea_water_temp_c: [0.1, 0.1], climate_c: [0.1, 0.1]}, {exhaust_temp_c: [0, 0.05]}]
  lube_oil_outlet_temp_c:
    least_deviation: 3
    hotter_than: lube_oil_inlet_temp_c
    witnesses: [{lube_oil_inlet_temp_c: [1, 0.2]}]
  lube_oil_inlet_press_bar:
    least_deviation: 0.08
    less_likely: [1, 2]
    least_spread_ratio: 1.4
    witnesses: [{lube_oil_inlet_temp_c: [-0.01, 0.015]}]

  exhaust_temp_c:
    least_deviation: 9
    less_likely: [1.4, 1]
    least_mean_deviation: 10
    mean_less_likely: [3, 1]
    budget_share: 4
    made_up: 0.2
    # Hot air raises every exhaust, and many ships do not log it. It also costs boost.
    hidden_cause:
      seen_by: [intake_air_temp_c, engine_room_temp_c]
      reach: 36
      told_by: climate_c
      slope: 1.6
      reach_if_told: 12
      also_moves: {scav_air_press_bar: -0.003}
    witnesses:
      - {intake_air_temp_c: [1.6, 0.4], engine_room_temp_c: [1.5, 0.5], climate_c: [1.2, 0.6]}
      - {gas_oil_share: [0, 7.2]}
      - {scav_air_temp_c: [1, 0.5], lube_oil_inlet_temp_c: [0, 3]}
      - {season_c: [0, 0.4]}
      - {exhaust_imbalance_c: [0, 0.6]}
  piston_oil_temp_c:
    least_deviation: 0.8
    less_likely: [2, 1]
    least_mean_deviation: 2.5
    hotter_than: lube_oil_inlet_temp_c
    witnesses: [{lube_oil_inlet_temp_c: [0.7, 0.4]}, {climate_c: [0, 0.06]}, {gas_oil_share: [0, 0.72]}]
  cooling_water_temp_c:
    least_deviation: 1.2
    less_likely: [1.3, 1]
    least_mean_deviation: 1.5
    hotter_than: jacket_inlet_temp_c
    witnesses: [{jacket_inlet_temp_c: [1, 0.1]}, {gas_oil_share: [0, 0.36]}]
  pmax_bar: &cylinder_pressure
    lost_at_zero: true
    least_deviation: 3
    less_likely: [1, 2.5]
    least_mean_deviation: 5
    witnesses:
      - {scav_air_press_bar: [50, 40]}
      - {intake_air_temp_c: [0, 0.2], engine_room_temp_c: [0, 0.2], climate_c: [0, 0.2]}
      - {gas_oil_share: [0, 3]}
  pcomp_bar: *cylinder_pressure
  liner_temp_c:
    least_deviation: 8
    less_likely: [2, 1]
    witnesses: [{jacket_inlet_temp_c: [1, 0.3], jacket_outlet_temp_c: [1, 0.3]}, {exhaust_temp_c: [0, 0.15]}]
  under_piston_temp_c:
    least_deviation: 5
    less_likely: [2, 1]
    least_mean_deviation: 8
    witnesses: [{scav_air_temp_c: [1, 0.3], sea_water_temp_c: [0.4, 0.4], climate_c: [0.4, 0.4]}]
  pump_index_pct: {least_deviation: 4, least_mean_deviation: 8, may_rest: true, witnesses: [{gas_oil_share: [0, 5]}]}

  main_bearing_temp_c: &bearing
    least_deviation: 2
    less_likely: [2.5, 1]
    least_mean_deviation: 3
    witnesses: [{lube_oil_inlet_temp_c: [0.9, 0.3]}]
  crankpin_bearing_temp_c: *bearing
  crosshead_bearing_temp_c: *bearing
  thrust_bearing_temp_c: *bearing
  oil_mist_mgl: {least_deviation: 0.1, less_likely: [10, 1], may_rest: true}
  crankcase_press_mbar: {least_deviation: 3, less_likely: [3, 1], may_rest: true}

  turbine_inlet_temp_c:
    hotter_than: turbine_outlet_temp_c
    least_deviation: 8
    witnesses:
      - {exhaust_temp_c: [1, 0.15], intake_air_temp_c: [1.6, 0.5], climate_c: [1, 1]}
      - {exhaust_imbalance_c: [0, 0.5]}
      - {gas_oil_share: [0, 1.8]}
  turbine_outlet_temp_c:
    least_deviation: 6
    less_likely: [1.8, 1]
    budget_share: 4
    witnesses:
      - {turbine_inlet_temp_c: [0.88, 0.1], exhaust_temp_c: [0.88, 0.15], climate_c: [1, 1]}
      - {gas_oil_share: [0, 4.5]}
      - {exhaust_imbalance_c: [0, 0.3]}
  turbo_oil_outlet_temp_c:
    least_deviation: 3
    hotter_than: lube_oil_inlet_temp_c
    witnesses: [{lube_oil_inlet_temp_c: [0.6, 0.4]}, {exhaust_temp_c: [0.03, 0.06]}, {gas_oil_share: [0, 1.35]}]
  turbo_speed_rpm:
    relative: 1000
    lost_at_zero: true
    least_deviation: 0.02
    less_likely: [1, 3]
    least_spread_ratio: 2
    witnesses:
      - {scav_air_press_bar: [0.4, 0.25]}
      - {intake_air_temp_c: [0.001, 0.001], engine_room_temp_c: [0.001, 0.001], climate_c: [0.001, 0.001]}
  air_filter_drop_mbar: &pressure_drop
    may_rest: true  # at low load it is under the sensor's resolution
    relative: 2
    bends_upward: true
    least_deviation: 0.2
    less_likely: [3, 1]
    witnesses: [{scav_air_press_bar: [0.8, 0.6]}]
  back_press_mbar: *pressure_drop

  air_cooler_drop_mbar: *pressure_drop
  air_cooler_air_inlet_temp_c:
    least_deviation: 8
    least_mean_deviation: 12
    witnesses:
      - {intake_air_temp_c: [1.2, 0.4], engine_room_temp_c: [1.2, 0.5], exhaust_temp_c: [0.6, 0.4]}
      - {scav_air_press_bar: [60, 40]}
  air_cooler_air_outlet_temp_c:
    least_deviation: 3
    less_likely: [2, 1]
    least_mean_deviation: 4
    witnesses:
      - {air_cooler_water_inlet_temp_c: [1, 0.3], sea_water_temp_c: [0.4, 0.4], climate_c: [0.4, 0.4]}
  air_cooler_water_inlet_temp_c: {context: true}
  air_cooler_water_outlet_temp_c:
    least_deviation: 4
    hotter_than: air_cooler_water_inlet_temp_c
    witnesses:
      - {air_cooler_water_inlet_temp_c: [1, 0.2], sea_water_temp_c: [0.4, 0.4], climate_c: [0.4, 0.4]}
