package weir.flink.jobs;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * A job that fails if it ever reads a wrong value. Its first records give each key 1 KB. Each later
 * one says which version its key must have, and replaces that. A run takes some of the records, and
 * then idles, so that its state can be checkpointed.
 */
final class CheckedJob implements Serializable {
  static final int VALUE_BYTES = 1024;
  static final long NEVER = -1;
  /** Of the run that is under way. Its cluster is in this process. */
  static volatile Progress progress;

  private static final long serialVersionUID = 1L;

  final int keys;
  private final boolean skewed;
  private final boolean async;

  /** Skewed keys follow Zipf's law, and the others are uniform. */
  CheckedJob(int keys, boolean skewed, boolean async) {
    this.keys = keys;
    this.skewed = skewed;
    this.async = async;
  }

  /** It fails once, at the record {@code failAt}. */
  void build(StreamExecutionEnvironment env, long from, long to, long failAt) {
    progress = new Progress(from, to, Math.max(from, keys));
    KeyedStream<Tuple4<Long, Integer, Integer, byte[]>, Integer> records = env
        .fromSequence(from, Long.MAX_VALUE - 1).setParallelism(1).uid("from " + from)
        .flatMap(new Records(to)).setParallelism(1)
        .keyBy(record -> record.f1);
    (async ? records.enableAsyncState() : records).process(new Check(failAt)).uid("check")
        .sinkTo(new DiscardingSink<>());
  }

  private int keyOf(long index) {
    if (index < keys) {
      return (int) index;
    }
    double place = new SplittableRandom(index).nextDouble();
    return (int) (skewed ? Math.pow(keys + 1, place) - 1 : keys * place);
  }

  private static byte[] valueOf(int key, int version) {
    byte[] value = new byte[VALUE_BYTES];
    new SplittableRandom((long) version << 32 | key).nextBytes(value);
    return value;
  }

  /** Yields an index, its key, how often that has come before, and its next value. */
  private final class Records
      extends RichFlatMapFunction<Long, Tuple4<Long, Integer, Integer, byte[]>> {
    private static final long serialVersionUID = 1L;
    private final long to;
    private transient int[] versions;
    private transient long next;

    Records(long to) {
      this.to = to;
    }

    @Override
    public void open(OpenContext context) {
      versions = new int[keys];
      progress.sourceIsIdle = false;
    }

    @Override
    public void flatMap(Long index, Collector<Tuple4<Long, Integer, Integer, byte[]>> out) {
      if (index >= to) {
        progress.sourceIsIdle = true;
        LockSupport.parkNanos(5_000_000);
        return;
      }
      while (next <= index) {
        versions[keyOf(next++)]++;
      }
      int key = keyOf(index);
      out.collect(Tuple4.of(index, key, versions[key] - 1, valueOf(key, versions[key])));
    }
  }

  private final class Check
      extends KeyedProcessFunction<Integer, Tuple4<Long, Integer, Integer, byte[]>, Long> {
    private static final long serialVersionUID = 1L;
    private final long failAt;
    private transient ValueState<byte[]> state;
    private transient org.apache.flink.api.common.state.v2.ValueState<byte[]> asyncState;

    Check(long failAt) {
      this.failAt = failAt;
    }

    @Override
    public void open(OpenContext context) {
      if (async) {
        asyncState = getRuntimeContext().getState(
            new org.apache.flink.api.common.state.v2.ValueStateDescriptor<>("value", byte[].class));
      } else {
        state = getRuntimeContext().getState(new ValueStateDescriptor<>("value", byte[].class));
      }
    }

    @Override
    public void processElement(
        Tuple4<Long, Integer, Integer, byte[]> record, Context context, Collector<Long> out)
        throws IOException {
      long index = record.f0;
      int key = record.f1;
      int version = record.f2;
      if (index == failAt && getRuntimeContext().getTaskInfo().getAttemptNumber() == 0) {
        throw new IOException("The planned failure.");
      }
      if (!async) {
        check(key, version, version == 0 ? null : state.value());
        state.update(record.f3);
        progress.done(index);
      } else if (version == 0) {
        asyncState.asyncUpdate(record.f3).thenAccept(done -> progress.done(index));
      } else {
        asyncState.asyncValue().thenCompose(found -> {
          check(key, version, found);
          return asyncState.asyncUpdate(record.f3);
        }).thenAccept(done -> progress.done(index));
      }
    }

    private void check(int key, int version, byte[] found) {
      checkState(version == 0 || Arrays.equals(found, valueOf(key, version)),
          "Key %s lacks version %s.", key, version);
    }
  }
}
