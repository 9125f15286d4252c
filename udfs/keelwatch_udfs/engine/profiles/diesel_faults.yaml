# How each fault moves the sensors, against healthy running at one load. Sizes are estimates, and
# only their proportions matter. A percentage is of the usual reading.
faults:
  injector_blocked:
    title: Blocked injector or weak fuel pump
    check: Check this unit's fuel pump index and injector, and take an indicator card
    needs: exhaust_temp_c
    part: {exhaust_temp_c: -40, pmax_bar: -6}
    shifts: {exhaust_temp_c: 4, turbine_inlet_temp_c: -2, turbine_outlet_temp_c: -2}
  dead_cylinder:
    title: Cylinder not firing
    check: Check this unit's fuel pump and injector, and reduce the load until it fires again
    needs: exhaust_temp_c
    part: {exhaust_temp_c: -180, pmax_bar: -35, piston_oil_temp_c: -4, cooling_water_temp_c: -4, liner_temp_c: -25}
    shifts: {exhaust_temp_c: 20}
    prevalence: 0.5
  exhaust_valve_leak:
    title: Leaking exhaust valve or dribbling injector
    check: "Take an indicator card: low compression points to the valve, else test the injector"
    needs: exhaust_temp_c
    part: {exhaust_temp_c: 30, pcomp_bar: -7, pmax_bar: -6}
    shifts: {turbine_inlet_temp_c: 5, turbine_outlet_temp_c: 4}
    prevalence: 1.5
  injector_dribbling:
    title: Dribbling injector
    check: Compression is normal, so test this unit's injector
    part: {exhaust_temp_c: 30, pmax_bar: -1}
    shifts: {turbine_inlet_temp_c: 5, turbine_outlet_temp_c: 4}
    needs: pcomp_bar
  late_injection:
    title: Late or poor injection
    check: Check this unit's injection timing, fuel pump and injector
    part: {pmax_bar: -10, exhaust_temp_c: 10}
    needs: pmax_bar
  ring_blow_by:
    title: Piston ring blow-by
    check: Inspect rings and liner through the scavenge ports, and check compression
    needs: exhaust_temp_c
    part: {exhaust_temp_c: 20, piston_oil_temp_c: 4, cooling_water_temp_c: 2, pcomp_bar: -4, pmax_bar: -3, under_piston_temp_c: 6, liner_temp_c: 5}
    shifts: {turbine_inlet_temp_c: 3, turbine_outlet_temp_c: 3}
  worn_rings:
    title: Worn piston rings
    check: Inspect this unit's rings and liner, and compare its compression with the shop test
    part: {pcomp_bar: -8, pmax_bar: -7, exhaust_temp_c: 12}
    needs: pcomp_bar
  liner_scuffing:
    title: Liner scuffing
    check: Raise this unit's cylinder oil feed, reduce its load, and inspect the liner and rings
    part: {liner_temp_c: 40, cooling_water_temp_c: 1}
    needs: liner_temp_c
    prevalence: 1.5
  scavenge_fire:
    title: Scavenge fire
    check: Slow down now, cut this unit's fuel and raise its cylinder oil. Keep the scavenge doors shut
    part: {under_piston_temp_c: 60, exhaust_temp_c: 40}
    needs: under_piston_temp_c
    severity: critical

  bearing_overheating:
    title: Overheating bearing
    check: Reduce the load, check this bearing's oil supply, and look for metal in the oil filter
    part: &bearings {main_bearing_temp_c: 20, crankpin_bearing_temp_c: 20, crosshead_bearing_temp_c: 20, thrust_bearing_temp_c: 20}
    prevalence: 2
  bearing_oil_mist:
    title: Oil mist from an overheating bearing, which threatens a crankcase explosion
    check: Slow down or stop now, and keep the crankcase doors shut until the engine has cooled
    part: *bearings
    shifts: {oil_mist_mgl: 0.8}
    needs: oil_mist_mgl
    severity: critical

  air_cooler_fouling:
    title: Fouled air cooler
    check: Read the scavenge air temperature and the cooler's pressure drop; clean the cooler
    part: {air_cooler_air_outlet_temp_c: 14, air_cooler_water_outlet_temp_c: -2}
    shifts: {scav_air_temp_c: 12, exhaust_temp_c: 15, turbine_inlet_temp_c: 15, turbine_outlet_temp_c: 13, under_piston_temp_c: 12}
  air_cooler_air_side:
    title: Air cooler fouled on the air side
    check: Wash this cooler's air side, and check its drain
    part: {air_cooler_drop_mbar: 70%}
    needs: air_cooler_drop_mbar
  turbocharger_fouling:
    title: Fouled turbine or compressor
    check: Compare turbocharger speed with sea trials; wash the turbine and compressor
    part: {turbo_speed_rpm: -4%, turbine_inlet_temp_c: 7, turbine_outlet_temp_c: 16}
    shifts:
      scav_air_press_bar: -10%
      scav_air_press_ecc_bar: -10%
      exhaust_temp_c: 27
      turbine_inlet_temp_c: 20
      turbine_outlet_temp_c: 20
      pmax_bar: -5
      pcomp_bar: -5
  turbocharger_surging:
    title: Surging turbocharger
    check: Reduce the load, and check the air filter, the cooler and the turbine for fouling
    spread: [turbo_speed_rpm, scav_air_press_bar]
    together: true
  turbocharger_bearing:
    title: Worn turbocharger bearing
    check: Check the bearing's oil flow and the turbocharger's vibration
    part: {turbo_oil_outlet_temp_c: 10}
  air_filter_clogged:
    title: Clogged air filter
    check: Read the pressure drop over the turbocharger's air filter; clean or renew it
    part: {air_filter_drop_mbar: 100%}
    shifts: {scav_air_press_bar: -5.5%, scav_air_press_ecc_bar: -5.5%, exhaust_temp_c: 2, turbine_inlet_temp_c: 2, turbine_outlet_temp_c: 2}

  jacket_cooling_weak:
    title: Jacket cooling too weak
    check: Check the jacket water thermostatic valve, cooler and pump
    shifts: {jacket_inlet_temp_c: 6, jacket_outlet_temp_c: 6, cooling_water_temp_c: 6, liner_temp_c: 6}
  jacket_cooling_strong:
    title: Jacket cooling too strong
    check: Check the jacket water thermostatic valve and its set point
    shifts: {jacket_inlet_temp_c: -10, jacket_outlet_temp_c: -10, cooling_water_temp_c: -10, liner_temp_c: -10}
  lube_oil_filter_clogged:
    title: Clogged lube oil filter
    check: Read the pressure drop over the lube oil filter; change over and clean it
    shifts: {lube_oil_inlet_press_bar: -0.4}
    prevalence: 2
  oil_pressure_loss:
    title: Loss of lube oil pressure
    check: Read the local gauge now. If it agrees, start the standby pump, and slow down or stop
    shifts: {lube_oil_inlet_press_bar: -50%}
    prevalence: 0.3
    severity: critical
  lube_oil_cooling_weak:
    title: Lube oil cooling too weak
    check: Check the lube oil cooler and its thermostatic valve
    shifts: {lube_oil_inlet_temp_c: 8, lube_oil_outlet_temp_c: 8, piston_oil_temp_c: 7, turbo_oil_outlet_temp_c: 6, main_bearing_temp_c: 7, crankpin_bearing_temp_c: 7, crosshead_bearing_temp_c: 7, thrust_bearing_temp_c: 7}
  cooling_water_loss:
    title: Loss of jacket water pressure
    check: Check the jacket water pump and the expansion tank's level, and look for leaks
    shifts: {jacket_press_bar: -50%}
  pump_cavitation:
    title: Pump cavitation or pulsation
    check: Check the pump's suction strainer and tank level, and vent the line
    spread: [lube_oil_inlet_press_bar, fuel_inlet_press_bar, jacket_press_bar, jacket_inlet_temp_c, jacket_outlet_temp_c]
    prevalence: 2

  fuel_meter_drift:
    title: Drifting fuel meter or load signal
    check: Compare the fuel meter with tank soundings and shaft power
    shifts:
      scav_air_press_bar: -13%
      scav_air_press_ecc_bar: -13%
      exhaust_temp_c: -6
      turbine_inlet_temp_c: -7
      turbine_outlet_temp_c: 3
      piston_oil_temp_c: -0.7
      turbo_oil_outlet_temp_c: -2
    either_way: true
    prevalence: 0.2
  fuel_consumption:
    title: More fuel for the same power
    check: Compare the fuel meter with tank soundings, and check the bunker's heating value
    shifts: {fuel_flow_lph: 5%, fuel_flow_kgh: 5%}
