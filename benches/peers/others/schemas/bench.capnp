# The workloads for Cap'n Proto. Small fixed-size tuples are flattened into their owners, which
# saves a pointer each, and an optional scalar is a value beside a flag.
@0xd1c7a3f09b52e84d;

struct Log {
  address @0 :UInt32;
  identity @1 :Text;
  user @2 :Text;
  date @3 :Text;
  request @4 :Text;
  status @5 :UInt16;
  size @6 :UInt64;
}

struct LogBatch { rows @0 :List(Log); }

struct Vector { x @0 :Float32; y @1 :Float32; z @2 :Float32; }

struct Item { count @0 :Int8; slot @1 :UInt8; id @2 :Text; }

struct Entity {
  species @0 :Text;
  x @1 :Float32; y @2 :Float32; z @3 :Float32;
  dx @4 :Float32; dy @5 :Float32; dz @6 :Float32;
  air @7 :UInt16;
  onGround @8 :Bool;
  nickname @9 :Text;
}

struct Player {
  id @0 :UInt64;
  name @1 :Text;
  mode @2 :UInt8;
  world @3 :Text;
  x @4 :Float32; y @5 :Float32; z @6 :Float32;
  score @7 :Int64;
  level @8 :UInt32;
  experience @9 :Float32;
  health @10 :Float32;
  food @11 :UInt8;
  seed @12 :Int32;
  sleeping @13 :Bool;
  seenCredits @14 :Bool;
  lastSeen @15 :Float64;
  spawnWorld @16 :Text;
  spawnForced @17 :Bool; noSpawnForced @18 :Bool;
  walkSpeed @19 :Float32;
  flySpeed @20 :Float32;
  mayFly @21 :Bool;
  flying @22 :Bool;
  invulnerable @23 :Bool;
  mayBuild @24 :Bool;
  selected @25 :Item;
  portal @26 :Vector;
  vehicle @27 :Entity;
  pet @28 :Entity;
  inventory @29 :List(Item);
  chest @30 :List(Item);
  recipes @31 :List(Text);
  newRecipes @32 :List(Text);
}

struct Contact {
  id @0 :UInt32;
  damage @1 :UInt8;
  altitude @2 :Int8;
  x @3 :Float32;
  y @4 :Float32;
  heading @5 :UInt16;
  speed @6 :Int16;
  hull @7 :UInt8;
  player @8 :UInt16; noPlayer @9 :Bool;
  target @10 :UInt32; noTarget @11 :Bool;
  depth @12 :Float32; noDepth @13 :Bool;
  reloads @14 :List(Bool);
  turrets @15 :List(UInt16);
}

struct Chunk { x @0 :Int8; y @1 :Int8; data @2 :Data; }

struct Contacts {
  score @0 :UInt32;
  radius @1 :Float32;
  contacts @2 :List(Contact);
  terrain @3 :List(Chunk);
}

struct Line { sku @0 :Text; qty @1 :UInt32; price @2 :Int64; }

struct Tag { key @0 :Text; value @1 :Text; }

struct Order {
  id @0 :UInt64;
  placed @1 :Int64;
  side @2 :UInt8;
  limit @3 :Int64; noLimit @4 :Bool;
  customerHigh @5 :UInt64; customerLow @6 :UInt64;
  name @7 :Text;
  region @8 :Text;
  email @9 :Text;
  lines @10 :List(Line);
  tags @11 :List(Tag);
  source @12 :Text;
  revision @13 :UInt16;
}

struct Tick {
  sequence @0 :UInt64;
  time @1 :Int64;
  bid @2 :Float64;
  ask @3 :Float64;
  bidSize @4 :UInt32;
  askSize @5 :UInt32;
  instrument @6 :UInt32;
  venue @7 :UInt16;
  firm @8 :Bool;
}

struct Triangle {
  ax @0 :Float32; ay @1 :Float32; az @2 :Float32;
  bx @3 :Float32; by @4 :Float32; bz @5 :Float32;
  cx @6 :Float32; cy @7 :Float32; cz @8 :Float32;
  nx @9 :Float32; ny @10 :Float32; nz @11 :Float32;
}

struct Mesh { triangles @0 :List(Triangle); }
