#include "workflow/model/schema.h"

namespace heddle::workflow::schema {
namespace {

Schema make(Shape shape) {
  return std::make_shared<const Shape>(std::move(shape));
}

expr::Vocabulary vocabulary_of(std::string_view names) {
  expr::Vocabulary vocabulary{words(names)};
  vocabulary.hash_files = std::erase(vocabulary.contexts, "hashFiles") > 0;
  return vocabulary;
}

}  // namespace

Schema anything() {
  return make({.anything = true});
}

Schema null() {
  return make({.null = true});
}

Schema boolean() {
  return make({.boolean = true});
}

Schema number() {
  return make({.number = true});
}

Schema string() {
  return make({.string = true, .may_be_empty = true});
}

Schema word() {
  return make({.string = true});
}

Schema choice(std::string_view choices) {
  return make({.string = true, .choices = words(choices)});
}

Schema list_of(Schema items) {
  return make({.items = std::move(items)});
}

Schema one_or_list_of(const Schema& item) {
  return either(item, list_of(item));
}

Schema map_of(Schema values) {
  return object({}, std::move(values));
}

Schema object(Properties properties, Schema other_values) {
  Shape shape{.other_values = std::move(other_values)};
  shape.forms.push_back(std::move(properties));
  return make(std::move(shape));
}

Schema object_in_forms(std::vector<Properties> forms) {
  return make({.forms = std::move(forms)});
}

Schema strict_only_beside(std::string key, const Schema& mapping) {
  Shape shape = *mapping;
  shape.strict_beside = std::move(key);
  return make(std::move(shape));
}

Schema either(const Schema& first, const Schema& second) {
  Shape shape = *first;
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
  return make(std::move(shape));
}

Schema with_expressions(std::string_view names, const Schema& inner) {
  Shape shape = *inner;
  shape.vocabulary = vocabulary_of(names);
  return make(std::move(shape));
}

Schema condition(std::string_view names, bool takes_job_ids) {
  auto vocabulary = vocabulary_of(names);
  vocabulary.status_functions = true;
  vocabulary.status_arguments = takes_job_ids;
  return make({.string = true,
               .may_be_empty = true,
               .vocabulary = std::move(vocabulary),
               .condition = true});
}

}  // namespace heddle::workflow::schema
