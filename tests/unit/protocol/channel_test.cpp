#include "protocol/channel.h"

#include <gmock/gmock.h>

#include "protocol/worker_messages.h"
#include "support/os/process.h"
#include "support/os/sockets.h"

namespace heddle::test {
namespace {

TEST(Channel, JoinsFramesThatArriveByteByByteAndRefusesGarbage) {
  const MemoryFile sent;
  protocol::Channel sender(-1, sent.fd());
  sender.send(protocol::LogText{"hi"}, 70'000);
  sender.send_now(protocol::Cancel{true});
  const auto pipe = Pipe::open();
  protocol::Channel channel(pipe.reader.get(), -1);
  Strings frames;
  for (const char byte : sent.content()) {
    ASSERT_TRUE(write_all(pipe.writer.get(), {&byte, 1}) && channel.receive());
    if (const auto frame = channel.next())
      frames.push_back(cat(frame->type, ' ', frame->id, ' ', frame->body));
  }
  EXPECT_THAT(frames, testing::ElementsAre("log 70000 hi", R"(cancel 0 {"timed_out":true})"));
  ASSERT_TRUE(write_all(pipe.writer.get(), "Last login: today") && channel.receive());
  EXPECT_THROW(static_cast<void>(channel.next()), Error);
}

TEST(Channel, AwaitTakesADescriptorAndLeavesTheBytesAfterItsFrame) {
  const auto [ours, theirs] = SocketPair::open();
  const auto pipe = Pipe::open();
  protocol::Channel(-1, theirs.get()).send_now(protocol::Recall(), pipe.reader.get());
  ASSERT_TRUE(write_all(theirs.get(), "for git") && write_all(pipe.writer.get(), "in the pipe"));
  protocol::Channel channel(ours.get(), -1);
  Fd received;
  EXPECT_TRUE(channel.await(&received).value_or(protocol::Frame()).is<protocol::Recall>());
  EXPECT_EQ(read_some(received.get()), "in the pipe");
  EXPECT_EQ(read_some(ours.get()), "for git");
}

TEST(Channel, ALinkDecodesOnlyItsOwnMessages) {
  const protocol::Frame frame{protocol::Abort::kType, 0, R"({"timed_out": true})"};
  EXPECT_TRUE(std::get<protocol::Abort>(frame.as<protocol::ToWorker>()).timed_out);
  EXPECT_THAT([&] { return frame.as<protocol::FromSteps>(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("unexpected message \"abort\"")));
}

}  // namespace
}  // namespace heddle::test
