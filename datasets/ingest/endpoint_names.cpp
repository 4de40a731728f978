#include "datasets/ingest/endpoint_names.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

using Side = EndpointName::Side;

struct SideWords {
  std::string_view words;  // a word comes before its own prefixes
  Side side;
  bool is_role;
};

constexpr std::array kSideWords = {
    SideWords{"sender originator origin orig payer debtor remitter citing follower caller buyer "
              "lender rater "
              "trustor parent winner",
              Side::source, true},
    SideWords{
        "receiver recipient beneficiary bene payee creditor cited followee followed callee seller "
        "borrower ratee trustee child loser",
        Side::target, true},
    SideWords{"source from src start head subject", Side::source, false},
    SideWords{"target destination dest dst tgt to end tail object", Side::target, false}};

// Nouns for nodes. Those of kActors are the sources in a table of interactions.
constexpr std::string_view kActors =
    "user customer client cust member visitor reviewer student patient player person author "
    "employee shopper listener reader viewer session card cardholder u";
constexpr std::string_view kItems =
    "item product movie film book song track artist album video game article news post page paper "
    "business merchant terminal store shop venue place poi location hotel restaurant course job "
    "app ad tag "
    "sku asin isbn stockcode recipe anime device account acct address addr wallet ip host domain "
    "url protein gene drug disease compound company project repo subreddit group event station "
    "airport city country word document doc i";
constexpr std::string_view kGenericNodes = "node vertex entity name";

// A node that is named by its relation to another one.
constexpr std::string_view kRelatives =
    "friend contact neighbour neighbor partner peer other manager supervisor boss mentor referrer "
    "referee referral reference ref citation coauthor collaborator counterparty following mention "
    "mentioned reply opponent spouse colleague left right first second who whom home away row col "
    "column lhs rhs ego alter in out candidate";

bool is_node_noun(std::string_view stem) {
  return is_one_of(stem, kActors) || is_one_of(stem, kItems) || is_one_of(stem, kGenericNodes);
}

bool is_specific_noun(const EndpointName& name) {
  return is_node_noun(name.stem) && !is_one_of(name.stem, kGenericNodes) &&
         (name.stem.size() > 1 || name.is_id);
}

bool is_known_stem(std::string_view stem) {
  return stem.empty() || is_node_noun(stem) || is_one_of(stem, kRelatives);
}

// Each strip_ function removes what it matches. Case and punctuation are gone, so word boundaries
// are known only from the vocabulary.
void strip_id_word(EndpointName& name, std::string_view header) {
  std::string& stem = name.stem;
  for (const std::string_view word :
       {"id", "idx", "index", "key", "number", "num", "no", "name", "code"}) {
    if (is_known_stem(stem)) return;
    if (stem.ends_with(word) &&
        (word == "id" ? !stem.ends_with("paid") || is_named_like_an_id(header)
                      : is_known_stem(stem.substr(0, stem.size() - word.size())))) {
      stem.resize(stem.size() - word.size());
      name.is_id = true;
      return;
    }
    if (word == "id" && stem.starts_with(word) && is_known_stem(stem.substr(2))) {
      stem.erase(0, 2);
      name.is_id = true;
      return;
    }
  }
}

void strip_ordinal(EndpointName& name) {
  std::string& stem = name.stem;
  if (stem.empty() || is_known_stem(stem)) return;
  const std::string rest = stem.substr(0, stem.size() - 1);
  const bool is_digit = stem.back() >= '0' && stem.back() <= '9';
  if (is_digit || (std::string_view("abuvijxy").contains(stem.back()) && !rest.empty() &&
                   (is_known_stem(rest) || rest.ends_with("id")))) {
    name.ordinal = stem.back();
    stem = rest;
  }
}

// A name such as "topic" also starts with a side word, so a reading with a known stem is preferred,
// and one with an unknown stem counts only beside its counterpart.
void strip_side_word(EndpointName& name, std::string_view header) {
  const EndpointName whole = name;
  for (const auto& [words, side, is_role] : kSideWords) {
    for (const std::string_view word : split_list(words, " ")) {
      const bool is_prefix = whole.stem.starts_with(word);
      if (!is_prefix && !whole.stem.ends_with(word)) continue;
      EndpointName reading = whole;
      reading.stem.erase(is_prefix ? 0 : whole.stem.size() - word.size(), word.size());
      reading.side = side;
      reading.is_role = is_role;
      strip_id_word(reading, header);
      if (is_known_stem(reading.stem)) return void(name = reading);
      if (name.side == Side::none) name = reading;
    }
  }
}

bool are_opposite(const EndpointName& first, const EndpointName& second) {
  return first.side != Side::none && second.side != Side::none && first.side != second.side;
}

}  // namespace

EndpointName::EndpointName(std::string_view header) {
  const ColumnName name(header);
  stem = name.type == "startid" || name.type == "endid" ? name.type : name.plain;
  group = name.group;
  const std::string whole = stem;
  strip_ordinal(*this);
  strip_id_word(*this, header);
  if (ordinal.empty()) strip_ordinal(*this);
  if (is_known_stem(stem)) return;
  strip_side_word(*this, header);
  if (whole == "start" || whole == "end") stem = "point";  // as often positions or times
}

std::string EndpointName::get_namespace(std::string_view fallback) const {
  if (!group.empty()) return group;
  if (stem.size() == 1 && is_id) return stem == "u" ? "user" : stem == "i" ? "item" : stem;
  return stem.empty() ? std::string(fallback) : stem;
}

std::optional<int> rank_endpoint_names(const EndpointName& first, const EndpointName& second) {
  const bool are_known = is_known_stem(first.stem) && is_known_stem(second.stem);
  const int not_id = int(!(first.is_id && second.is_id));
  if (are_opposite(first, second) && are_known) {
    return first.stem.empty() && second.stem.empty() ? int(first.is_id || second.is_id)
                                                     : 2 + not_id;
  }
  if (!are_known || first.side != Side::none || second.side != Side::none) {
    const bool has_id_pair = first.is_id && second.is_id && first.stem == second.stem;
    if (has_id_pair && (are_opposite(first, second) || first.ordinal != second.ordinal)) return 4;
    return {};
  }
  if (first.stem == second.stem) {
    const bool is_noun = first.stem.size() > 1 || first.is_id;
    return is_noun && (first.ordinal != second.ordinal || is_specific_noun(first)) &&
                   first.is_id == second.is_id
               ? std::optional(2 + not_id)
               : std::nullopt;
  }
  const auto is_actor_of = [](const EndpointName& actor, const EndpointName& other) {
    return is_specific_noun(actor) && is_one_of(actor.stem, kActors) &&
           (is_one_of(other.stem, kRelatives) ||
            (is_specific_noun(other) && is_one_of(other.stem, kItems)));
  };
  if (is_actor_of(first, second) || is_actor_of(second, first)) {
    const auto is_main_item = [](const EndpointName& name) {
      return is_one_of(name.stem, "item product movie sku asin stockcode merchant friend");
    };
    return (is_main_item(first) || is_main_item(second) ? 5 : 7) + not_id;
  }
  return is_specific_noun(first) && is_specific_noun(second) && not_id == 0 ? std::optional(9)
                                                                            : std::nullopt;
}

bool are_reversed(const EndpointName& first, const EndpointName& second) {
  if (are_opposite(first, second)) return first.side == Side::target;
  if (first.side != Side::none && first.stem.empty()) return first.side == Side::target;
  if (second.side != Side::none && second.stem.empty()) return second.side == Side::source;
  if (first.stem == second.stem) return first.ordinal > second.ordinal;
  return name_different_kinds(first, second) == true && is_one_of(second.stem, kActors) &&
         !is_one_of(first.stem, kActors);
}

std::optional<bool> name_different_kinds(const EndpointName& first, const EndpointName& second) {
  if (!first.group.empty() && !second.group.empty()) return first.group != second.group;
  if (first.stem == second.stem) return false;
  if (is_specific_noun(first) && is_specific_noun(second)) return true;
  if (first.stem == "u" && second.stem == "i") return true;
  const auto is_neutral = [](const EndpointName& name) {
    return name.stem.size() <= 1 || is_one_of(name.stem, kGenericNodes) ||
           is_one_of(name.stem, kRelatives);
  };
  if (is_neutral(first) || is_neutral(second) || are_opposite(first, second)) return false;
  // As in "employer" and "employee".
  constexpr Size kMinRootLength = 4;
  if (std::ranges::mismatch(first.stem, second.stem).in1 - first.stem.begin() >= kMinRootLength) {
    return false;
  }
  return {};
}

bool contains_endpoint_names(std::span<const std::string_view> fields) {
  constexpr std::size_t kMaxFieldCount = 256;
  if (fields.size() == 2) {
    const EndpointName first(fields[0]);
    const EndpointName second(fields[1]);
    if (is_specific_noun(first) && is_specific_noun(second) && first.ordinal.empty() &&
        second.ordinal.empty()) {
      return true;
    }
  }
  std::vector<EndpointName> names;
  for (const std::string_view field : fields.first(std::min(fields.size(), kMaxFieldCount))) {
    const EndpointName name(field);
    // "user1" and "user2" are as likely to be ids as names.
    const bool may_be_id =
        !name.ordinal.empty() && !name.is_id && !is_one_of(name.stem, kGenericNodes);
    if (may_be_id) continue;
    if (std::ranges::any_of(names, [&](const EndpointName& other) {
          return rank_endpoint_names(other, name).has_value();
        })) {
      return true;
    }
    names.push_back(name);
  }
  return false;
}

}  // namespace hopgrad
