# The workloads for Cap'n Proto. Most tuples that are always present are flattened into their
# owners, which saves a pointer each. An optional scalar is a value beside a flag.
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

struct Post {
  id @0 :Int64;
  created @1 :Int64;
  text @2 :Text;
  source @3 :Text;
  lang @4 :Text;
  truncated @5 :Bool;
  replyToPost @6 :Int64; noReplyToPost @7 :Bool;
  replyToUser @8 :Int64; noReplyToUser @9 :Bool;
  replyToHandle @10 :Text;
  authorId @11 :Int64;
  authorName @12 :Text;
  authorHandle @13 :Text;
  authorLocation @14 :Text;
  authorDescription @15 :Text;
  authorUrl @16 :Text;
  authorLocked @17 :Bool;
  authorVerified @18 :Bool;
  authorFollowers @19 :UInt32;
  authorFollowing @20 :UInt32;
  authorListed @21 :UInt32;
  authorPosts @22 :UInt32;
  authorCreated @23 :Int64;
  authorUtcOffset @24 :Int32; noAuthorUtcOffset @25 :Bool;
  authorTimeZone @26 :Text;
  authorLang @27 :Text;
  authorAvatar @28 :Text;
  authorBanner @29 :Text;
  authorPinned @30 :Int64; noAuthorPinned @31 :Bool;
  themeBackground @32 :Text;
  themeImage @33 :Text;
  themeLinkColor @34 :Text;
  themeTextColor @35 :Text;
  themeTiled @36 :Bool;
  authorFollowed @37 :Bool; noAuthorFollowed @38 :Bool;
  authorMuted @39 :Bool; noAuthorMuted @40 :Bool;
  latitude @41 :Float64; noLatitude @42 :Bool;
  longitude @43 :Float64; noLongitude @44 :Bool;
  place @45 :Place;
  hashtags @46 :List(Hashtag);
  links @47 :List(Link);
  mentions @48 :List(Mention);
  media @49 :Media;
  quoted @50 :Quoted;
  reposts @51 :UInt32;
  likes @52 :UInt32;
  replies @53 :UInt32; noReplies @54 :Bool;
  impressions @55 :UInt32; noImpressions @56 :Bool;
  liked @57 :Bool;
  reposted @58 :Bool;
  sensitive @59 :Bool; noSensitive @60 :Bool;
  withheld @61 :Text;
}

struct Place {
  name @0 :Text;
  country @1 :Text;
  district @2 :Text;
}

struct Hashtag {
  text @0 :Text;
  start @1 :UInt16;
  stop @2 :UInt16;
}

struct Link {
  url @0 :Text;
  expanded @1 :Text;
  start @2 :UInt16;
  stop @3 :UInt16;
}

struct Mention {
  id @0 :Int64;
  name @1 :Text;
  handle @2 :Text;
  start @3 :UInt16;
  stop @4 :UInt16;
}

struct Media {
  id @0 :Int64;
  url @1 :Text;
  caption @2 :Text;
  width @3 :UInt16;
  height @4 :UInt16;
}

struct Quoted {
  id @0 :Int64;
  handle @1 :Text;
  text @2 :Text;
}

# A list of optional numbers is a list of values beside a list of flags.
struct Layer {
  id @0 :UInt16;
  visible @1 :List(Bool);
  tiles @2 :List(UInt8);
  heights @3 :List(Int16); noHeights @4 :List(Bool);
  costs @5 :List(Float32); noCosts @6 :List(Bool);
}

struct Grid { turn @0 :UInt32; layers @1 :List(Layer); }
