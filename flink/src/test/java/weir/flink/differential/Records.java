package weir.flink.differential;

import java.util.function.Consumer;
import org.apache.flink.api.java.tuple.Tuple2;
import weir.flink.differential.Transcript.Topic;

/** The steps that an operator takes for a record. */
final class Records {
  private final Dice dice;
  private final Lockstep both;
  private final Accesses accesses;
  private final Mix<Consumer<Object>> uses;

  Records(Dice dice, Lockstep both, Accesses accesses, Timers timers) {
    this.dice = dice;
    this.both = both;
    this.accesses = accesses;
    uses = new Mix<Consumer<Object>>(dice)
        .with(6, this::useState).with(2, this::useStateWithinState).with(2, timers::setOrDelete);
  }

  void process() {
    Object key = dice.oneOf(both.run().keys);
    both.perform(new Topic(null, key), "select " + key, job -> job.select(key));
    for (int count = dice.between(1, 4); count > 0; count--) {
      // The changelog would log the changed key.
      if (key instanceof Tuple2 && !both.run().logsChanges && dice.oneIn(8)) {
        useAfterChangingKey(key);
        return;
      }
      uses.draw().accept(key);
    }
  }

  /** State stays with the selected key. A timer takes the changed one, if it is of that group. */
  private void useAfterChangingKey(Object key) {
    Scopes scopes = both.run().program.scopes;
    Object other = dice.oneOf(scopes.keys);
    both.perform(new Topic(null, key), "change the key's object to " + other,
        job -> job.current().overwriteKey(other));
    if (scopes.groupOf(other) == scopes.groupOf(key)) {
      uses.draw().accept(key);
    }
    useState(key);
  }

  private void useState(Object key) {
    Target target = Target.draw(dice, both.run());
    make(new Topic(target.state, key), accesses.draw(target));
  }

  private void useStateWithinState(Object key) {
    make(new Topic(null, key),
        accesses.drawNested(Target.draw(dice, both.run()), Target.draw(dice, both.run())));
  }

  private void make(Topic topic, Access access) {
    both.compare(topic, access.text, job -> access.action.on(job.current()));
  }
}
