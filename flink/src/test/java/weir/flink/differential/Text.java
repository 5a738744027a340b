package weir.flink.differential;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Answers are compared as text, since a POJO has no {@code equals}. */
final class Text {
  private static final int LONGEST = 60;

  private Text() {}

  static String of(Object answer) {
    if (answer instanceof Iterable) {
      return stream((Iterable<?>) answer).collect(Collectors.joining(", ", "[", "]"));
    }
    if (answer instanceof Map) {
      return sorted(((Map<?, ?>) answer).entrySet()).toString();
    }
    if (answer instanceof Map.Entry) {
      Map.Entry<?, ?> entry = (Map.Entry<?, ?>) answer;
      return of(entry.getKey()) + "=" + of(entry.getValue());
    }
    if (answer != null && answer.getClass().getName().startsWith("Shop$")
        && !(answer instanceof Enum)) {
      return ofPojo(answer);
    }
    return String.valueOf(answer);
  }

  /** For answers whose order Flink does not promise. One that comes twice stays twice. */
  static List<String> sorted(Iterable<?> answers) {
    return stream(answers).sorted().collect(Collectors.toList());
  }

  /** For people to read: a long run of one character becomes its length. */
  static String brief(String text) {
    return Pattern.compile("(.)\\1{" + LONGEST + ",}+").matcher(text).replaceAll(
        run -> Matcher.quoteReplacement("<" + run.group().length() + " " + run.group(1) + ">"));
  }

  private static Stream<String> stream(Iterable<?> answers) {
    return StreamSupport.stream(answers.spliterator(), false).map(Text::of);
  }

  private static String ofPojo(Object pojo) {
    Map<String, Object> fields = new TreeMap<>();
    for (Field field : pojo.getClass().getFields()) {
      try {
        fields.put(field.getName(), field.get(pojo));
      } catch (IllegalAccessException e) {
        throw new IllegalArgumentException(field.toString(), e);
      }
    }
    return pojo.getClass().getSimpleName() + fields;
  }
}
