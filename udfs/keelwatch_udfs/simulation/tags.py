"""The default tags: what a ship logs, and under which names, unless it is told otherwise."""

# In the order of the logger's columns. The engine's id comes first, and {} is a cylinder.
ENGINE_TAGS = {
    "fuel_flow_lph": "FO FLOW HOUR INLET",
    "fuel_total_l": "FO TOTALIZER INLET",
    "fuel_meter_temp_c": "FO TEMP INLET",
    "fuel_density_kgm3": "FO DENSITY INLET",
    "engine_speed_rpm": "RPM",
    "scav_air_press_bar": "SCAV AIR PRESS",
    "fuel_inlet_temp_c": "FO INLET TEMP",
    "fuel_inlet_press_bar": "FO INLET PRESS",
    "jacket_inlet_temp_c": "JCW INLET TEMP",
    "jacket_outlet_temp_c": "JCW INLET OUTLET",
    "lube_oil_inlet_temp_c": "LO INLET TEMP",
    "lube_oil_inlet_press_bar": "LO INLET PRESS",
    "turbo_oil_outlet_temp_c": "TC LO OUTLET TEMP",
    "exhaust_temp_c": "CYL{} EXH GAS OUTLET TEMP",
    "piston_oil_temp_c": "CYL{} PCO OUTLET TEMP",
    "cooling_water_temp_c": "CYL{} CFW OUT TEMP",
    "turbine_inlet_temp_c": "TC1 EXH INLET TEMP",
    "turbine_outlet_temp_c": "TC1 EXH OUTLET TEMP",
    "engine_speed_ecc_rpm": "RPM ECC",
    "scav_air_press_ecc_bar": "SCAV AIR PRESS ECC",
}
SHIP_TAGS = {
    "ground_speed_kn": "GROUND SPEED",
    "latitude_deg": "LATITUDE",
    "longitude_deg": "LONGITUDE",
}
PITCH_DRIVE_TAGS = {"load_pct": "LOAD", "pitch_pct": "PITCH"}
