package weir.flink;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.metrics.MetricGroup;
import weir.jvm.Verb;

/**
 * Runs operations with one call to native code, which first prefetches for all of them. One that
 * must wait for the answer to an earlier one is only prefetched for, and then sent on its own.
 */
final class Batches {
  /** A batch whose requests have more bytes than this crosses in parts. */
  private static final int REQUEST_BYTES = 4 << 20;

  private final Request batch;
  private final Request single;
  private long requestsInBatches;
  private long readsPrefetched;

  Batches(Keys<?> keys, MetricGroup metrics) {
    batch = keys.newRequest();
    single = keys.newRequest();
    metrics.gauge("batches", batch::sent);
    metrics.gauge("requestsInBatches", () -> requestsInBatches);
    metrics.gauge("requestsAlone", single::sent);
    metrics.gauge("readsPrefetched", () -> readsPrefetched);
  }

  /** For drafts, and for what an answer has to send. */
  Request single() {
    return single;
  }

  void runAlone(Operation<?> operation) throws Exception {
    operation.finish(operation.request.enterWhole(single)
        .send(operation.verb, operation.state, operation.number));
  }

  void run(List<Operation<?>> operations) throws Exception {
    for (int first = 0, end = 0; first < operations.size(); first = end) {
      long bytes = 0;
      do {
        bytes += operations.get(end++).request.size();
      } while (end < operations.size()
          && bytes + operations.get(end).request.size() <= REQUEST_BYTES);
      runPart(operations.subList(first, end));
    }
  }

  private void runPart(List<Operation<?>> operations) throws Exception {
    BitSet held = pack(operations);
    DataInputDeserializer replies = batch.send(Verb.BATCH, 0);
    readsPrefetched += replies.readInt();
    for (int index = 0; index < operations.size(); index++) {
      // Native code stops early if the replies are large.
      if (held.get(index) || replies.available() == 0) {
        runAlone(operations.get(index));
      } else {
        requestsInBatches++;
        operations.get(index).finish(nextOf(replies));
      }
    }
  }

  /** Returns which of the operations are not to run. */
  private BitSet pack(List<Operation<?>> operations) throws IOException {
    BitSet held = new BitSet();
    DataOutputSerializer out = batch.group(0).payload();
    for (int index = 0; index < operations.size(); index++) {
      Operation<?> operation = operations.get(index);
      if (operation.sequence.heldIn == batch.sent()) {
        held.set(index);
      } else if (operation.holdsOthers) {
        operation.sequence.heldIn = batch.sent();
      }
      out.writeByte(operation.verb.ordinal());
      out.writeBoolean(!held.get(index));
      out.writeInt(operation.state);
      out.writeInt(operation.number);
      operation.request.writeTo(out);
    }
    return held;
  }

  private static DataInputDeserializer nextOf(DataInputDeserializer replies) throws IOException {
    int size = replies.readInt();
    if (size < 0) {
      return null;
    }
    byte[] reply = new byte[size];
    replies.read(reply, 0, size);
    return new DataInputDeserializer(reply);
  }
}
