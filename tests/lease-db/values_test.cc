#include "tests/lease-db/fixture.h"

namespace leasehold {
namespace {

using namespace std::string_view_literals;

template <class T>
std::string reprinted(std::string_view text) {
  const auto value = T::parse(text);
  return value ? to_string(*value) : "refused";
}

TEST(Addresses, ArePrintedInCanonicalForm) {
  EXPECT_EQ(reprinted<Address>(" 10.0.0.1\t"), "10.0.0.1");
  EXPECT_EQ(reprinted<Address>("FD00:0:0::0010"), "fd00::10");
  EXPECT_EQ(Address::parse("10.0.0.1"), Address::v4(0x0a000001));
}

TEST(Addresses, MalformedOnesAreRefused) {
  for (const auto text : {""sv, "10.0.0"sv, "10.0.0.256"sv, "fd00:::1"sv, "10.0.0.1\0x"sv}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
}

TEST(Addresses, KnowTheirFamilyScopeAndOrder) {
  EXPECT_TRUE(Address::parse("0.0.0.0")->is_v4());
  EXPECT_FALSE(Address::parse("::1")->is_v4());
  EXPECT_TRUE(Address::parse("febf::1")->is_link_local());
  EXPECT_FALSE(Address::parse("fec0::1")->is_link_local());
  EXPECT_LT(Address::parse("10.0.0.255"), Address::parse("10.0.1.0"));
  EXPECT_LT(Address::parse("fd00::ffff:ffff:ffff:ffff"), Address::parse("fd00:0:0:1::"));
}

TEST(Prefixes, CoverTheirWholeNetwork) {
  EXPECT_EQ(to_string(Prefix::parse("10.0.0.9/24")->range()), "10.0.0.0-10.0.0.255");
  EXPECT_EQ(to_string(Prefix::parse("10.0.0.9/32")->range()), "10.0.0.9-10.0.0.9");
  EXPECT_EQ(Prefix::parse("::/0")->range(), Range::everything());
  for (const char* text : {"10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "::/129", "::/-1", "::/6x"}) {
    EXPECT_FALSE(Prefix::parse(text)) << text;
  }
}

TEST(Ranges, AreTwoOrderedEndsAPrefixOrOneAddress) {
  EXPECT_EQ(reprinted<Range>("10.0.0.1 - 10.0.0.9"), "10.0.0.1-10.0.0.9");
  EXPECT_EQ(reprinted<Range>("fd00::/112"), "fd00::-fd00::ffff");
  EXPECT_EQ(reprinted<Range>("10.0.0.1"), "10.0.0.1-10.0.0.1");
  EXPECT_EQ(reprinted<Range>("10.0.0.9-10.0.0.1"), "refused");
  EXPECT_EQ(reprinted<Range>("10.0.0.1-fd00::1"), "refused");
}

TEST(Ranges, IncludeBothEnds) {
  const Range range{nth_address(5), nth_address(9)};
  EXPECT_TRUE(range.contains(nth_address(5)) && range.contains(nth_address(9)));
  EXPECT_TRUE(range.overlaps({nth_address(9), nth_address(12)}));
  EXPECT_FALSE(range.overlaps({nth_address(10), nth_address(12)}));
}

TEST(Macs, AreReadAsPeopleWriteThem) {
  for (const char* text : {"52:54:00:13:2C:8D", "52-54-00-13-2c-8d", "5254.0013.2c8d",
                           "525400132c8d", "52:54:0:13:2c:8d"}) {
    EXPECT_EQ(reprinted<Mac>(text), "52:54:00:13:2c:8d");
  }
  for (const char* text : {"", "52:54:00:13:2c", "52:54:00:13:2c:8d:", "52:54:00:13:2c:8g"}) {
    EXPECT_FALSE(Mac::parse(text)) << text;
  }
}

TEST(ByteStrings, NetworkOrderPutsTheHighByteFirst) {
  std::array<uint8_t, 9> bytes{};
  store_be64(&bytes[1], 0x0102030405060708);
  EXPECT_EQ(to_hex(bytes), "00:01:02:03:04:05:06:07:08");
  EXPECT_EQ(load_be16(&bytes[1]), 0x0102);
  EXPECT_EQ(load_be32(&bytes[3]), 0x03040506);
}

TEST(ByteStrings, ClientTextIsMadePrintable) {
  EXPECT_EQ(to_printable(bytes_of("a b\x1b\\\xff\0"sv)), R"(a b\x1b\x5c\xff\x00)");
}

TEST(Times, SaturateAtInfinite) {
  EXPECT_EQ(after(100, infinite - 50), infinite);
  EXPECT_EQ(remaining(100, infinite), infinite);
  EXPECT_EQ(remaining(100, 90), 0);
  EXPECT_FALSE(has_passed(100, 100));
}

TEST(Changes, DropEmptyAttributesAndCutLongOnes) {
  const std::string change =
      encoded({}, {{Attribute::duid, ""}, {Attribute::hostname, std::string(300, 'x')}});
  EXPECT_EQ(change.size(), sizeof(ChangeHead) + 2 + 255);
  EXPECT_TRUE(view(change).attribute(Attribute::duid).empty());
  EXPECT_EQ(text_of(view(change).attribute(Attribute::hostname)), std::string(255, 'x'));
}

TEST(Changes, ThatAreCutOrInconsistentAreRefused) {
  const std::string change = encoded({}, {{Attribute::hostname, "node"}});
  EXPECT_TRUE(Change::checked(bytes_of(change + "the next one")));
  for (size_t size = 0; size < change.size(); ++size) {
    EXPECT_FALSE(Change::checked(bytes_of(change).first(size)));
  }
  for (const size_t at : {offsetof(ChangeHead, event), offsetof(ChangeHead, state),
                          offsetof(ChangeHead, size), sizeof(ChangeHead) + 1}) {
    EXPECT_FALSE(Change::checked(bytes_of(std::string(change).replace(at, 1, 1, 30)))) << at;
  }
}

TEST(Changes, EventNamesRoundTrip) {
  EXPECT_EQ(parse_event(to_string(Event::applied)), Event::applied);
  EXPECT_EQ(to_string(Event::expired), "expired");
  EXPECT_FALSE(parse_event("unheard-of"));
}

}  // namespace
}  // namespace leasehold
