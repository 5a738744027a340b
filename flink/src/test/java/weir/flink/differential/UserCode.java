package weir.flink.differential;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** One release of a job's classes. All releases use the same names, each in a loader of its own. */
final class UserCode {
  static final List<String> LASTING_CONSTANTS = List.of("NEW", "PAID", "CANCELLED");

  private static final int RELEASES = 4;
  private static final List<String> CONSTANTS = List.of(
      "NEW, PAID, CANCELLED",
      "DRAFT, NEW, PAID, CANCELLED",
      "HELD, PAID, DRAFT, CANCELLED, NEW",
      "HELD, PAID, LOST, DRAFT, CANCELLED, NEW");
  private static final List<String> ORDER_FIELDS =
      List.of("id, total", "id, total", "id, tax, total", "id, tax");
  private static final List<String> BASE_FIELDS = List.of("id", "id", "id", "id, addedRegion");
  private static final List<String> SUB_FIELDS =
      List.of("cents, qty", "qty", "addedBonus, qty", "addedBonus, qty");
  private static final String SOURCE = String.join("\n",
      "public class Shop {",
      "  public enum Status { %s }",
      "  public static class Order { public Status status; public int %s; }",
      "  public static class Base { public int %s; }",
      "  public static class Sub extends Base { public int %s; }",
      "  public static class Other extends Base { public int weight; }",
      "}");

  final int release;
  final ClassLoader loader;

  private UserCode(int release, Path folder) throws IOException {
    this.release = release;
    Path source = Files.writeString(Files.createDirectories(folder).resolve("Shop.java"),
        String.format(SOURCE, CONSTANTS.get(release), ORDER_FIELDS.get(release),
            BASE_FIELDS.get(release), SUB_FIELDS.get(release)));
    int status = ToolProvider.getSystemJavaCompiler()
        .run(null, null, null, "-proc:none", "-cp", folder.toString(), source.toString());
    checkState(status == 0, "Cannot compile %s.", source);
    loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
  }

  static List<UserCode> compileAll(Path folder) throws IOException {
    List<UserCode> releases = new ArrayList<>();
    for (int release = 0; release < RELEASES; release++) {
      releases.add(new UserCode(release, folder.resolve("release-" + release)));
    }
    return releases;
  }

  Class<?> type(String name) {
    try {
      return loader.loadClass("Shop$" + name);
    } catch (ClassNotFoundException e) {
      throw new IllegalArgumentException(name, e);
    }
  }

  Object status(int number) {
    Object[] constants = type("Status").getEnumConstants();
    return constants[number % constants.length];
  }

  Object status(String name) {
    return Stream.of(type("Status").getEnumConstants())
        .filter(constant -> constant.toString().equals(name))
        .findFirst()
        .orElseThrow();
  }

  /** Each field gets another value, so that a swap shows. Those that are not wanted stay 0. */
  Object pojo(String name, int number, Predicate<String> wantedFields) {
    try {
      Object pojo = type(name).getConstructor().newInstance();
      for (Field field : pojo.getClass().getFields()) {
        if (field.getType().isEnum()) {
          field.set(pojo, status(number));
        } else if (wantedFields.test(field.getName())) {
          field.set(pojo, 1000 * field.getName().charAt(0) + number);
        }
      }
      return pojo;
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(name, e);
    }
  }
}
