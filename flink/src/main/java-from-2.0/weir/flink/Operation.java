package weir.flink;

import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.core.memory.DataInputDeserializer;
import weir.jvm.Verb;

/** A call of State V2. It is serialized at once, as the job may change its arguments afterwards. */
final class Operation<T> {
  /** The operations that one record or timer has asked for. They take effect in that order. */
  static final class Sequence {
    final Request.Copy key;
    final Deque<Operation<?>> waiting = new ArrayDeque<>(2);
    /** The last batch in which one of them kept the later ones from running. */
    long heldIn = -1;

    Sequence(Request.Copy key) {
      this.key = key;
    }
  }

  /** Makes the result from the reply, which may be null. */
  interface Answer<T> {
    T from(DataInputDeserializer reply, Request.Copy request) throws Exception;
  }

  final Sequence sequence;
  final Request.Copy request;
  final Verb verb;
  final int state;
  final int number;
  /** Whether the answer may write, which later operations of the sequence must then see. */
  final boolean holdsOthers;
  private final Answer<T> answer;

  boolean isWaiting;
  T result;

  Operation(Sequence sequence, Request.Copy request, Verb verb, int state, int number,
      boolean holdsOthers, Answer<T> answer) {
    this.sequence = sequence;
    this.request = request;
    this.verb = verb;
    this.state = state;
    this.number = number;
    this.holdsOthers = holdsOthers;
    this.answer = answer;
  }

  void finish(DataInputDeserializer reply) throws Exception {
    result = answer.from(reply, request);
  }
}
