# What any diesel engine may log. A range starts above zero where zero can only be a lost signal.
# `usual` is wide enough for any diesel at work.
sentinels: [999, -999, 9999, -9999, 32767, -32768, 65535]

components:
  cylinder: {label: "Cylinder {}", prefix: cyl}
  main_bearing: {label: "Main bearing {}"}
  crankpin_bearing: {label: "Crankpin bearing {}"}
  crosshead_bearing: {label: "Crosshead bearing {}"}
  thrust_bearing: {label: "Thrust bearing {}"}
  crankcase: {label: "Crankcase {}"}
  turbocharger: {label: "TC{}", alone: Turbocharger, prefix: tc}
  air_cooler: {label: "Air cooler {}"}

channels:
  # Shaft and fuel
  engine_speed_rpm: {label: Engine speed, unit: rpm, role: operational, range: [-300, 3000], tags: [RPM]}
  engine_speed_ecc_rpm: {label: Engine speed (control room), unit: rpm, role: operational, range: [-300, 3000], tags: [RPM ECC]}
  load_pct: {label: Load, unit: "%", role: operational, range: [-10, 130], tags: [LOAD]}
  power_kw: {label: Power, unit: kW, role: operational, range: [-1000, 100000], tags: [POWER]}
  torque_knm: {label: Torque, unit: kNm, role: operational, range: [-10000, 12000]}
  pitch_pct: {label: Propeller pitch, unit: "%", role: operational, range: [-110, 110], tags: [PITCH]}
  fuel_index_pct: {label: Fuel index, unit: "%", role: operational, range: [-10, 150]}
  fuel_flow_lph: {label: Fuel flow, unit: l/h, role: operational, range: [0, 20000], tags: [FO FLOW HOUR INLET]}
  fuel_flow_kgh: {label: Fuel mass flow, unit: kg/h, role: operational, range: [0, 20000]}
  fuel_return_lph: {label: Fuel return flow, unit: l/h, role: ignored, range: [0, 20000]}
  fuel_return_kgh: {label: Fuel return mass flow, unit: kg/h, role: ignored, range: [0, 20000]}
  fuel_total_l: {label: Fuel totaliser, unit: l, role: ignored, range: [0, 1.0e+12], tags: [FO TOTALIZER INLET]}
  fuel_total_kg: {label: Fuel mass totaliser, unit: kg, role: ignored, range: [0, 1.0e+12]}
  fuel_meter_temp_c: {label: Fuel temperature at the meter, unit: °C, role: global, range: [1, 180], tags: [FO TEMP INLET]}
  fuel_density_kgm3: {label: Fuel density, unit: kg/m³, role: global, range: [700, 1050], tags: [FO DENSITY INLET]}
  fuel_inlet_temp_c: {label: Fuel inlet temperature, unit: °C, role: global, range: [1, 180], usual: [5, 165], tags: [FO INLET TEMP]}
  fuel_inlet_press_bar: {label: Fuel inlet pressure, unit: bar, role: global, range: [0.01, 30], usual: [1.5, 20], tags: [FO INLET PRESS]}

  # Air, water and oil
  scav_air_press_bar: {label: Scavenge air pressure, unit: bar, range: [-0.2, 6], usual: [-0.2, 5], tags: [SCAV AIR PRESS]}
  scav_air_press_ecc_bar: {label: Scavenge air pressure (control room), unit: bar, role: global, range: [-0.2, 6], tags: [SCAV AIR PRESS ECC]}
  scav_air_temp_c: {label: Scavenge air temperature, unit: °C, range: [1, 150], usual: [5, 90], tags: [SCAV AIR TEMP]}
  intake_air_temp_c: {label: Intake air temperature, unit: °C, role: global, range: [-40, 70], tags: [INTAKE AIR TEMP, AMBIENT TEMP]}
  jacket_inlet_temp_c: {label: Jacket water inlet, unit: °C, role: global, range: [1, 130], usual: [30, 110], tags: [JCW INLET TEMP]}
  jacket_outlet_temp_c: {label: Jacket water outlet, unit: °C, range: [1, 130], usual: [30, 110], tags: [JCW INLET OUTLET, JCW OUTLET TEMP]}
  jacket_press_bar: {label: Jacket water pressure, unit: bar, role: global, range: [0.01, 12], usual: [0.8, 8]}
  lube_oil_inlet_temp_c: {label: Lube oil inlet temperature, unit: °C, role: global, range: [1, 130], usual: [20, 100], tags: [LO INLET TEMP]}
  lube_oil_outlet_temp_c: {label: Lube oil outlet temperature, unit: °C, range: [1, 150], usual: [25, 120]}
  lube_oil_inlet_press_bar: {label: Lube oil pressure, unit: bar, range: [0.01, 12], usual: [1, 10], tags: [LO INLET PRESS]}

  # The ship
  ground_speed_kn: {label: Ground speed, unit: kn, role: operational, range: [-5, 50], ship_wide: true, tags: [GROUND SPEED]}
  water_speed_kn: {label: Speed through water, unit: kn, role: ignored, range: [-10, 50], ship_wide: true}
  latitude_deg: {label: Latitude, unit: deg, role: ignored, range: [-90, 90], ship_wide: true, tags: [LATITUDE]}
  longitude_deg: {label: Longitude, unit: deg, role: ignored, range: [-180, 360], ship_wide: true, tags: [LONGITUDE]}
  sea_water_temp_c: {label: Sea water temperature, unit: °C, role: global, range: [-3, 45], ship_wide: true, tags: [SEA WATER TEMP]}
  engine_room_temp_c: {label: Engine room temperature, unit: °C, role: global, range: [-20, 70], ship_wide: true}

  # Cylinders
  exhaust_temp_c: {part_of: cylinder, label: exhaust, unit: °C, range: [1, 750], usual: [100, 530], tags: [EXH GAS OUTLET TEMP]}
  piston_oil_temp_c: {part_of: cylinder, label: piston oil, unit: °C, range: [1, 130], usual: [25, 95], tags: [PCO OUTLET TEMP]}
  cooling_water_temp_c: {part_of: cylinder, label: cooling water, unit: °C, range: [1, 130], usual: [30, 110], tags: [CFW OUT TEMP]}
  pmax_bar: {part_of: cylinder, label: firing pressure, unit: bar, range: [0.1, 350], usual: [30, 280]}
  pcomp_bar: {part_of: cylinder, label: compression pressure, unit: bar, range: [0.1, 300], usual: [20, 240]}
  liner_temp_c: {part_of: cylinder, label: liner wall, unit: °C, range: [1, 400], usual: [50, 260]}
  under_piston_temp_c: {part_of: cylinder, label: under-piston air, unit: °C, range: [1, 600], usual: [15, 130]}
  pump_index_pct: {part_of: cylinder, label: fuel pump index, unit: "%", range: [-10, 150]}

  # Bearings
  main_bearing_temp_c: {part_of: main_bearing, label: temperature, unit: °C, range: [1, 250], usual: [30, 125]}
  crankpin_bearing_temp_c: {part_of: crankpin_bearing, label: temperature, unit: °C, range: [1, 250], usual: [30, 125]}
  crosshead_bearing_temp_c: {part_of: crosshead_bearing, label: temperature, unit: °C, range: [1, 250], usual: [30, 125]}
  thrust_bearing_temp_c: {part_of: thrust_bearing, label: temperature, unit: °C, range: [1, 250], usual: [30, 125]}
  oil_mist_mgl: {part_of: crankcase, label: oil mist, unit: mg/l, range: [0, 100]}
  crankcase_press_mbar: {part_of: crankcase, label: pressure, unit: mbar, range: [-100, 200]}

  # Turbochargers
  turbine_inlet_temp_c: {part_of: turbocharger, label: turbine inlet, unit: °C, range: [1, 750], usual: [100, 620], tags: [TC1 EXH INLET TEMP]}
  turbine_outlet_temp_c: {part_of: turbocharger, label: turbine outlet, unit: °C, range: [1, 750], usual: [100, 530], tags: [TC1 EXH OUTLET TEMP]}
  turbo_oil_outlet_temp_c: {part_of: turbocharger, label: oil outlet, unit: °C, range: [1, 160], usual: [25, 120], tags: [TC LO OUTLET TEMP]}
  turbo_speed_rpm: {part_of: turbocharger, label: rotor speed, unit: rpm, range: [0, 200000]}
  air_filter_drop_mbar: {part_of: turbocharger, label: air filter pressure drop, unit: mbar, range: [-5, 200]}
  back_press_mbar: {part_of: turbocharger, label: exhaust back pressure, unit: mbar, range: [-20, 300]}

  # Air coolers
  air_cooler_air_inlet_temp_c: {part_of: air_cooler, label: air inlet, unit: °C, range: [1, 320], usual: [20, 260]}
  air_cooler_air_outlet_temp_c: {part_of: air_cooler, label: air outlet, unit: °C, range: [1, 150], usual: [5, 90]}
  air_cooler_water_inlet_temp_c: {part_of: air_cooler, label: water inlet, unit: °C, role: global, range: [0.1, 110], usual: [2, 90]}
  air_cooler_water_outlet_temp_c: {part_of: air_cooler, label: water outlet, unit: °C, range: [1, 130], usual: [5, 100]}
  air_cooler_drop_mbar: {part_of: air_cooler, label: air-side pressure drop, unit: mbar, range: [-5, 300]}
