#include "rigs/slack_stand_in.h"

#include "rigs/paths.h"
#include "workflow/expr/json.h"

namespace heddle::test {

SlackStandIn::SlackStandIn(const Project& project, bool with_tls) : folder_(project.path("..")) {
  if (with_tls) {
    project.shell(
        "cd .. && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
        "-subj /CN=test -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem");
  }
  project.write("../requests", "");
  auto output = Pipe::open();
  pid_ = spawn({"",
                {"python3", source_path("tests/programs/slack_stand_in.py"), folder_},
                project.environment},
               {input_.reader.get(), output.writer.get(), 2}, Grouping::inherit);
  output.writer.close();
  const auto ports = words(read_some(output.reader.get()));
  plain = "127.0.0.1:" + ports.at(0);
  tls_port = ports.at(1);
  refusing = "127.0.0.1:" + ports.at(2);
}

SlackStandIn::~SlackStandIn() {
  input_.writer.close();
  wait_for_exit(pid_);
}

std::vector<expr::Value> SlackStandIn::take_requests() const {
  std::vector<expr::Value> requests;
  for (const auto& line : words(read_file(folder_ + "/requests", kMebibyte), "\n"))
    requests.push_back(expr::parse_json(line, expr::JsonDialect::standard));
  write_file(folder_ + "/requests", "");
  return requests;
}

}  // namespace heddle::test
