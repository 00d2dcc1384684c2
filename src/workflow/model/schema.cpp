#include "workflow/model/schema.h"

namespace heddle::workflow::schema {
namespace {

Schema make(const auto& adjust, Shape shape = {}) {
  adjust(shape);
  return std::make_shared<const Shape>(std::move(shape));
}

expr::Vocabulary vocabulary_of(std::string_view names) {
  expr::Vocabulary vocabulary{words(names)};
  vocabulary.hash_files = std::erase(vocabulary.contexts, "hashFiles") > 0;
  return vocabulary;
}

}  // namespace

Schema anything() {
  return make([](Shape& shape) { shape.anything = true; });
}

Schema null() {
  return make([](Shape& shape) { shape.null = true; });
}

Schema boolean() {
  return make([](Shape& shape) { shape.boolean = true; });
}

Schema number() {
  return make([](Shape& shape) { shape.number = true; });
}

Schema string() {
  return make([](Shape& shape) { shape.string = shape.may_be_empty = true; });
}

Schema word() {
  return make([](Shape& shape) { shape.string = true; });
}

Schema choice(std::string_view choices) {
  return make([&](Shape& shape) {
    shape.string = true;
    shape.choices = words(choices);
  });
}

Schema list_of(Schema items) {
  return make([&](Shape& shape) { shape.items = std::move(items); });
}

Schema one_or_list_of(const Schema& item) {
  return either(item, list_of(item));
}

Schema map_of(Schema values) {
  return object({}, std::move(values));
}

Schema object(Properties properties, Schema other_values) {
  return make([&](Shape& shape) {
    shape.forms.push_back(std::move(properties));
    shape.other_values = std::move(other_values);
  });
}

Schema object_in_forms(std::vector<Properties> forms) {
  return make([&](Shape& shape) { shape.forms = std::move(forms); });
}

Schema strict_only_beside(std::string key, const Schema& mapping) {
  return make([&](Shape& shape) { shape.strict_beside = std::move(key); }, *mapping);
}

Schema either(const Schema& first, const Schema& second) {
  const auto add_second = [&](Shape& shape) {
    shape.null |= second->null;
    shape.boolean |= second->boolean;
    shape.number |= second->number;
    if (second->string) {
      shape.string = true;
      shape.may_be_empty = second->may_be_empty;
      shape.choices = second->choices;
    }
    if (second->items) shape.items = second->items;
    if (!second->forms.empty()) {
      shape.forms = second->forms;
      shape.other_values = second->other_values;
    }
  };
  return make(add_second, *first);
}

Schema with_expressions(std::string_view names, const Schema& inner) {
  return make([&](Shape& shape) { shape.vocabulary = vocabulary_of(names); }, *inner);
}

Schema condition(std::string_view names, bool takes_job_ids) {
  auto vocabulary = vocabulary_of(names);
  vocabulary.status_functions = true;
  vocabulary.status_arguments = takes_job_ids;
  return make([&](Shape& shape) {
    shape.string = shape.may_be_empty = shape.condition = true;
    shape.vocabulary = std::move(vocabulary);
  });
}

}  // namespace heddle::workflow::schema
