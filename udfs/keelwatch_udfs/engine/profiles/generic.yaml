# Any machine. Every numeric tag is a monitored sensor, and only these names mean more.
takes_any_tag: true
sentinels: [-9999, 32767]

operation:
  speed: engine_speed_rpm
  ground_speed: ground_speed_kn
  latitude: latitude_deg
  longitude: longitude_deg
  at_rest_below: {engine_speed_rpm: 5}
  load: [load_pct, power_kw, fuel_flow_lph, engine_speed_rpm, pitch_pct]

components:
  cylinder: {label: "Cylinder {}", prefix: cyl}

channels:
  engine_speed_rpm: {load_exponent: 3, lost_at_zero: true}
  pitch_pct: {load_exponent: 2, may_rest: true}
  fuel_flow_lph: {lost_at_zero: true}
  load_pct: {friction: 0.15, lost_at_zero: true}
  power_kw: {friction: 0.15, lost_at_zero: true}
  ground_speed_kn: {ship_wide: true, may_rest: true}
  latitude_deg: {ship_wide: true}
  longitude_deg: {ship_wide: true}
  sea_water_temp_c: {ship_wide: true, may_rest: true}
  exhaust_temp_c: {part_of: cylinder, label: exhaust, unit: °C, range: [1, 750], least_deviation: 6, least_mean_deviation: 8}
  piston_oil_temp_c: {part_of: cylinder, label: piston oil, unit: °C, range: [1, 130], least_deviation: 0.8, least_mean_deviation: 2.5}
  cooling_water_temp_c: {part_of: cylinder, label: cooling water, unit: °C, range: [1, 130], least_deviation: 1.2, least_mean_deviation: 1.5}
