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

struct Post { own @0 :Quoted; quoted @1 :Quoted; }

struct Quoted {
  id @0 :Int64;
  created @1 :Int64;
  date @2 :Text;
  text @3 :Text;
  source @4 :Text;
  permalink @5 :Text;
  lang @6 :Text;
  truncated @7 :Bool;
  replyToPost @8 :Int64; noReplyToPost @9 :Bool;
  replyToUser @10 :Int64; noReplyToUser @11 :Bool;
  replyToHandle @12 :Text;
  authorId @13 :Int64;
  authorName @14 :Text;
  authorHandle @15 :Text;
  authorLocation @16 :Text;
  authorDescription @17 :Text;
  authorUrl @18 :Text;
  authorLinks @19 :List(Link);
  authorBioLinks @20 :List(Link);
  authorLocked @21 :Bool;
  authorVerified @22 :Bool;
  authorFollowers @23 :UInt32;
  authorFollowing @24 :UInt32;
  authorListed @25 :UInt32;
  authorPosts @26 :UInt32;
  authorJoined @27 :Text;
  authorUtcOffset @28 :Int32; noAuthorUtcOffset @29 :Bool;
  authorTimeZone @30 :Text;
  authorLang @31 :Text;
  authorAvatar @32 :Text;
  authorSecureAvatar @33 :Text;
  authorBanner @34 :Text;
  authorPinned @35 :Int64; noAuthorPinned @36 :Bool;
  themeBackground @37 :Text;
  themeImage @38 :Text;
  themeSecureImage @39 :Text;
  themeLinkColor @40 :Text;
  themeTextColor @41 :Text;
  themeBorderColor @42 :Text;
  themeFillColor @43 :Text;
  themeTiled @44 :Bool;
  authorFollowed @45 :Bool; noAuthorFollowed @46 :Bool;
  authorMuted @47 :Bool; noAuthorMuted @48 :Bool;
  latitude @49 :Float64; noLatitude @50 :Bool;
  longitude @51 :Float64; noLongitude @52 :Bool;
  place @53 :Place;
  hashtags @54 :List(Hashtag);
  symbols @55 :List(Hashtag);
  links @56 :List(Link);
  mentions @57 :List(Mention);
  media @58 :Media;
  reposts @59 :UInt32;
  likes @60 :UInt32;
  replies @61 :UInt32; noReplies @62 :Bool;
  impressions @63 :UInt32; noImpressions @64 :Bool;
  liked @65 :Bool;
  reposted @66 :Bool;
  sensitive @67 :Bool; noSensitive @68 :Bool;
  withheld @69 :List(Text);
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

struct Level { price @0 :Float64; size @1 :UInt32; side @2 :UInt8; }

struct Quote { symbol @0 :Text; time @1 :Int64; levels @2 :List(Level); }

# A list of optional numbers is a list of values beside a list of flags.
struct Layer {
  id @0 :UInt16;
  visible @1 :List(Bool);
  tiles @2 :List(UInt8);
  heights @3 :List(Int16); noHeights @4 :List(Bool);
  costs @5 :List(Float32); noCosts @6 :List(Bool);
}

struct Grid { turn @0 :UInt32; layers @1 :List(Layer); }
