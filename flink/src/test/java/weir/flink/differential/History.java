package weir.flink.differential;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** One seed: a program, a few runs of it, and a last look at everything. */
final class History {
  private final Dice dice;
  /** Where the files are changes nothing else in a history. */
  private final Dice storageDice;
  private final List<UserCode> releases;
  private final Program program;
  private final Lockstep both;
  private final Timers timers;
  private final Listings listings;
  private final Restarts restarts;
  private final Mix<Runnable> steps;

  History(long seed, List<UserCode> releases, Path folder) throws IOException {
    this.releases = releases;
    dice = new Dice(seed);
    storageDice = new Dice(~seed);
    program = new Program(dice, storageDice.oneOf(Storage.Kind.values()));
    both = new Lockstep(seed, program, folder);

    Accesses accesses = new Accesses(dice);
    Checkpoints checkpoints = new Checkpoints(dice, both);
    timers = new Timers(dice, both, accesses);
    listings = new Listings(dice, both, accesses);
    restarts = new Restarts(dice, both, checkpoints, releases);
    steps = new Mix<Runnable>(dice)
        .with(60, new Records(dice, both, accesses, timers)::process)
        .with(12, () -> both.moveClock(dice.oneOf(1, 5, 10, 30)))
        .with(8, checkpoints::advance)
        .with(3, checkpoints::materialize)
        .with(1, checkpoints::takeAndDeleteSavepoint)
        .with(3, timers::fire)
        .with(1, timers::list)
        .with(1, listings::listKeys)
        .with(1, listings::listKeysAndNamespaces)
        .with(1, listings::listKeysOfSeveralStates)
        .with(1, listings::applyToAllKeys)
        .with(1, () -> listings.readAll(dice.oneOf(both.run().statesInUse())));
  }

  void play() {
    try (both) {
      both.start(Run.first(dice, program, releases.get(dice.oneOf(0, 0, 0, 1))), false);
      takeSteps(dice.between(20, 100));
      for (int runs = dice.between(2, 4); runs > 0; runs--) {
        restarts.restart();
        // A short run leaves states unopened on some subtasks.
        takeSteps(dice.oneOf(0, 3, 10, 40, 80));
      }
      program.states.forEach(listings::readAll);
      program.timerQueues.forEach(timers::list);
      both.perform("stop", Job::stop);
    }
  }

  private void takeSteps(int count) {
    for (int step = 0; step < count; step++) {
      steps.draw().run();
      if (program.storage == Storage.Kind.LIMITED_DISK && storageDice.oneIn(30)) {
        both.perform("crowd the files off the disk", Job::crowdOutFiles);
      }
    }
  }
}
