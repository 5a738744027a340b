package weir.flink.differential;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.util.function.BiFunctionWithException;

/** Draws accesses to map state. Flink promises no order of entries, so none depends on it. */
final class MapAccesses {
  /** Both backends read 128 entries at a time. */
  private static final int SEVERAL_PAGES = 300;

  private final Dice dice;

  MapAccesses(Dice dice) {
    this.dice = dice;
  }

  Mix<Function<Target, Access>> addTo(Mix<Function<Target, Access>> mix) {
    return mix
        .with(2, this::putAll)
        .with(3, target -> atKey(target, "get", MapState::get))
        .with(1, target -> atKey(target, "contains", MapState::contains))
        .with(2, target -> atKey(target, "remove", (map, key) -> {
          map.remove(key);
          return null;
        }))
        .with(1, MapAccesses::isEmpty)
        .with(2, this::view)
        .with(2, this::edit);
  }

  Access put(Target target) {
    Object value = drawValue(target);
    return atKey(target, "put " + Text.of(value) + " at", (map, key) -> {
      map.put(key, value);
      return null;
    });
  }

  private Access putAll(Target target) {
    Map<Object, Object> entries = new LinkedHashMap<>();
    // Each entry is stored with its key, which would take seconds for a long one.
    boolean many = !target.run.program.scopes.areLong() && dice.oneIn(8);
    int count = many ? dice.oneOf(128, 129, SEVERAL_PAGES) : dice.below(4);
    for (int number = 0; number < count; number++) {
      entries.put(target.state.mapKeys.make(target.run.code, number), drawValue(target));
    }
    return target.<MapState<Object, Object>>change(
        "putAll " + Text.of(entries), map -> map.putAll(entries));
  }

  private Access atKey(Target target, String what,
      BiFunctionWithException<MapState<Object, Object>, Object, Object, Exception> use) {
    Object key = target.state.mapKeys == DataType.TEXT && dice.oneIn(12)
        ? target.run.program.scopes.longText
        : target.state.mapKeys.make(target.run.code, dice.below(6));
    return target.<MapState<Object, Object>>query(what + " " + key, map -> use.apply(map, key));
  }

  /** A TTL, its migration on RocksDB and the changelog all hand a null to the serializer. */
  private Object drawValue(Target target) {
    boolean takesNull = !target.state.mayExpire && !target.run.program.mayLogChanges;
    return takesNull && dice.oneIn(8) ? null : target.drawValue(dice);
  }

  private static Access isEmpty(Target target) {
    return target.access("isEmpty", instance -> {
      if (target.expiry().cleansUp) {
        // Expired entries count until something removes them, as a read does.
        target.read(instance);
      }
      return target.<MapState<Object, Object>>at(instance).isEmpty();
    });
  }

  private Access view(Target target) {
    return dice.oneOf(
        target.<MapState<Object, Object>>query("keys", map -> Text.sorted(map.keys())),
        target.<MapState<Object, Object>>query("values", map -> Text.sorted(map.values())),
        target.access("entries", target::read));
  }

  /** Under a TTL, Flink hands out copies of the entries, which setValue changes to no effect. */
  private Access edit(Target target) {
    if (target.expiry().returnsExpired()) {
      // Flink has already removed an expired entry that it returns, and fails to do so again.
      return view(target);
    }
    int share = dice.between(1, 4);
    Object value = drawValue(target);
    String what = "iterate, remove 1 in " + share + ", set some to " + Text.of(value);
    return target.<MapState<Object, Object>>query(what, map -> {
      List<String> seen = new ArrayList<>();
      for (Iterator<Map.Entry<Object, Object>> entries = map.iterator(); entries.hasNext(); ) {
        Map.Entry<Object, Object> entry = entries.next();
        seen.add(Text.of(entry));
        int lot = Math.floorMod(Text.of(entry.getKey()).hashCode(), share);
        if (lot == 0) {
          entries.remove();
        } else if (lot == 1) {
          seen.add(Text.of(entry.setValue(value)) + " became " + Text.of(entry));
        }
      }
      return Text.sorted(seen);
    });
  }

  static Access iterateAround(Target target, Access inside) {
    return target.access("iterate, and meanwhile do " + inside.text, instance -> {
      List<Object> entries = new ArrayList<>();
      List<Object> answers = new ArrayList<>();
      for (Object entry : target.<MapState<Object, Object>>at(instance).entries()) {
        if (entries.size() % 64 < 2) {
          answers.add(inside.action.on(instance));
        }
        entries.add(entry);
      }
      return List.of(Text.sorted(entries), answers);
    });
  }
}
