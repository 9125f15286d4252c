# A two-stroke that burns gas or liquid fuel.
extends: [two_stroke, gas_sensors, gas_physics]
