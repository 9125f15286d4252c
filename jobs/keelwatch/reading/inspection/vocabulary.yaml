# How crews and makers spell things: English, then Norwegian, German and a few others.
# A key is what its spellings mean, in one or more terms. Spellings have no spaces or punctuation,
# so `lo` is also L.O. and L/O, and `lubeoil` is also Lube Oil.
terms:
  # Engines
  me: mainengine maineng mainengines mengine meng mainmotor maindiesel propulsionengine propengine
    mainpropulsionengine hovedmotor hovedmaskin hm hauptmotor hauptmaschine hoofdmotor huvudmotor
    motorprincipal moteurprincipal
  dg: ae ge auxengine auxeng auxiliaryengine auxiliary aux auxgen auxgenerator auxiliarygenerator
    auxdiesel gen generator genset gensets generatorset geneng genengine generatorengine dieselgen
    dieselgenerator maingenerator maingen mge dfge dfdg hjelpemotor hjm hilfsdiesel hilfsmotor
    hilfsmaschine hulpmotor motorauxiliar
  engine: eng engines motor maskin maschine moteur
  port: ps portside prt bb babord backbord bakboord
  starboard: stbd stb sb stbdside starboardside styrbord steuerbord stuurboord
  centre: center ctr

  # Parts
  cylinder: cyl cy cylinders unit sylinder syl zylinder zyl cilinder cilindro cylindre cil
  bank: row side
  l: left
  r: right
  tc: turbo turbocharger turbochargers turboch turboblower turbolader atl tch supercharger
  tc turbine: turbine turb turbin
  compressor: compr kompressor verdichter
  comp: ""
  cooler: clr coolers kjoler kuhler kuehler koeler
  air cooler: ac cac intercooler aftercooler
  bearing: brg brng bear bearings brgs lager
  main: mn hoved haupt
  main bearing: mb mbrg mbearing rammelager grundlager
  crankpin: bigend conrod connectingrod cpin crankpins pleuel veiv
  crosshead: xhead xhd crosshd krysshode kreuzkopf
  thrust: thr trust
  thrust bearing: drucklager
  pad: pads segment shoe metal shell
  crankcase: ccase crankc veivhus kurbelraum kurbelgehause
  liner: foring laufbuchse
  wall: ""
  piston: pist pstn stempel kolben
  piston cooling oil: pco
  under: below underside
  space: box chamber
  fire: ""
  receiver: manifold rcvr recv rec mfld manif trunk
  filter: filt fltr silencer
  shaft: aksel welle
  propeller: prop cpp propell
  valve: vv vlv ventil
  pump: pp pmp pumpe pumps
  meter: flowmeter fm
  rail: ""

  # Media
  exhaust: exh exhst exhaustgas exhgas eksos avgass abgas avgas uitlaatgas escape echappement
  exhaust temp: egt
  scav: scavenge scavenging scavair scavengeair scavengingair charge chargeair chargingair chair
    chg chgair ca boost boostair spyleluft ladeluft spulluft spuelluft laddluft
  scav press: pscav
  air: luft aire
  intake: suction suct innsug ansaug
  ambient: amb
  lube: lo lub luboil lubeoil lubricating lubricatingoil lubrication lubricationoil lubricant
    systemoil sysoil smoreolje smorolje schmierol schmieroel smeerolie
  oil: olje ol oel olie aceite huile
  fuel: fo fueloil hfo mdo mgo vlsfo dieseloil liquidfuel brennolje brennstoff drivstoff kraftstoff
    brandstof combustible
  fuel consumption: foc
  gas: fuelgas gasfuel fg lng gass
  pilot: ""
  jacket: jkt jckt ht hightemp hightemperature
  jacket water: jcw jcfw jw jfw htfw htcw htw htcfw
  water: wtr fw freshwater vann wasser agua eau
  cooling: cool clg kjole kuhl kuehl
  cooling water: cw cfw fcw coolant kjolevann kuhlwasser kuehlwasser koelwater kylvatten
  lt water: lt lowtemp lowtemperature ltfw ltcw ltw ltcfw
  cooling oil: co
  sea: ""
  sea water: sw csw seawater sjovann seewasser
  mist: nebel
  oil mist: omd

  # Places
  inlet: in inl inlt before bef bfr supply entry upstream inn innlop foer ein eintritt einlass vor
    entrada entree
  outlet: out outl outlt after aft exit downstream discharge ut utlop etter aus austritt auslass
    nach salida sortie
  return: ret rtn retur rucklauf
  room: engineroom engroom er machineryspace maskinrom maschinenraum
  ecc: ecr controlroom enginecontrolroom

  # Quantities
  temp: t tmp temperature temperatures temps temperatur temperatura temperatuur
  press: p pr prs pres pressure pressures trykk tryck druck druk presion pression
  diff: differential delta drop loss differenz
  diff press: dp
  back: gegen mot
  speed: spd fart geschwindigkeit velocidad vitesse
  speed rotation: n rev revs revolution revolutions rotation rotational turtall drehzahl toerental
    varvtal
  load: last belastning carga
  power: pwr pow effekt leistung vermogen potencia puissance
  output: delivered brake effective
  torque: trq torq moment dreiemoment drehmoment
  pitch: stigning steigung
  index: idx rack mark indeks fullung fuellung
  position: pos posn
  flow: flw rate flowrate durchfluss
  consumption: cons consump forbruk verbrauch verbruik consumo
  mass: ""
  volume: vol volumetric
  density: dens tetthet dichte
  pmax press: pmax pfire pz zunddruck zuenddruck tenntrykk
  firing: combustion comb peak ignition
  comp press: pcomp pcom
  compression: kompression kompresjon
  concentration: conc
  level: lvl niva
  knock: knocking
  mode: modus
  ship: vessel ships skip schiff
  ground: og overground gps gnss dgps
  ground speed: sog
  through: thru log doppler
  through speed: speedlog
  through water: tw
  through water speed: stw
  latitude: lat breddegrad
  longitude: lon long lengdegrad
  electric: el elec electrical active
  average: avg ave av mean snitt mittel mittelwert

  # Figures that are not a sensor's reading
  setpoint: sp set setp setpt setting order ordered command cmd demand ref reference target request
    soll sollwert settpunkt rated nominal
  limit: lim limiter alarm alm alarms warning warn trip shutdown shd slowdown sld threshold high low
    hh ll hi grenze grenzwert grense
  deviation: dev deviat spread offset avvik abweichung
  max: maximum maks highest
  min: minimum lowest
  std: stdev stddev sd sigma variance
  status: state stat sts running run stop stopped on off fail failure fault flag ready standby open
    closed switch quality
  total: tot totaliser totalizer counter count cnt cumulative accumulated acc sum teller zahler
  hours: hrs hour runhours runninghours rh timer stunden energy starts

  # Other machines
  machine: boiler blr economiser economizer purifier separator thruster azimuth azipod sterntube
    stern stube incinerator scrubber tank tk bilge ballast cargo crane winch steering rudder emergency
    emcy emg edg shaftgen shaftgenerator sg fan blower heater hvac chiller reefer evaporator kjele
    kessel
  # Words that belong to no built-in channel, and must not be read as a slip for one that does
  alternator: alt
  winding: wdg windings stator
  gear: gearbox
  current: amps
  voltage: volt volts
  frequency: freq
  vibration: vib
  viscosity: visc
  starting: start
  control: ctrl
  camshaft: cam
  intermediate: ""
  hydraulic: hyd
  servo: ""
  spring: ""
  steam: ""
  nozzle: ""
  wind: ""
  wear: ""
  leak: leakage
  factor: ""
  reactive: ""
  specific: sfoc sfc
  timing: ""
  indicated: ""
  seal: sealing
  lower: ""
  upper: ""
  fore: fwd forward

  # Marks a number, as in No. 3
  number: "no nr num nbr ndeg"
  # Comes before an instrument's or a channel's number
  code: ch chan channel ai tag id se st si ft fi fit fe lit gt ut
  code temp: te tt ti tia tic tiah
  code press: pt pi pe pit pia pic pial pdt pdi

# Words that say nothing about which sensor it is.
filler: of the at to from for over and value val values pv actual act measured meas measurement
  sensor sens signal indication ind indicator reading feedback fb data raw inst instant analog
  common comm system sys transmitter gauge diesel rotor detector monitor monitoring nav
  navigation performance perf machinery ias ams ist istwert verdi wert de del du

# Units that no built-in channel is stored in.
other_units: a v kv hz h s mm um cst kwh mwh kva kvar g/kwh mm/s ppm m
