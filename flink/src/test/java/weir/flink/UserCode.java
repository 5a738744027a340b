package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.ToolProvider;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.TypeExtractor;

/** One version of a job's classes, which are the thread's context until this is closed. */
final class UserCode implements AutoCloseable {
  private final ClassLoader before = Thread.currentThread().getContextClassLoader();
  private final URLClassLoader loader;

  /** The source is the body of the class {@code Job}. */
  UserCode(Path folder, String source) throws IOException {
    Path own = Files.createTempDirectory(folder, "classes");
    Path file = Files.writeString(own.resolve("Job.java"), "public class Job {" + source + "}");
    assertThat(ToolProvider.getSystemJavaCompiler()
        .run(null, null, null, "-proc:none", "-cp", own.toString(), file.toString())).isZero();
    loader = new URLClassLoader(new URL[] {own.toUri().toURL()}, UserCode.class.getClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
  }

  private Class<?> type(String name) throws ClassNotFoundException {
    return loader.loadClass("Job$" + name);
  }

  @SuppressWarnings("unchecked")
  TypeSerializer<Object> serializer(String type) throws ClassNotFoundException {
    return (TypeSerializer<Object>)
        TypeExtractor.createTypeInfo(type(type)).createSerializer(new SerializerConfigImpl());
  }

  Object constant(String type, String name) throws ReflectiveOperationException {
    return type(type).getField(name).get(null);
  }

  Object create(String type, Map<String, ?> fields) throws ReflectiveOperationException {
    Object object = type(type).getConstructor().newInstance();
    for (Map.Entry<String, ?> field : fields.entrySet()) {
      type(type).getField(field.getKey()).set(object, field.getValue());
    }
    return object;
  }

  /** As in "PAID" or "Sub{id=7, qty=3}". */
  static String show(Object object) throws IllegalAccessException {
    if (object == null || object instanceof Enum) {
      return String.valueOf(object);
    }
    Map<String, Object> fields = new TreeMap<>();
    for (Field field : object.getClass().getFields()) {
      fields.put(field.getName(), field.get(object));
    }
    return object.getClass().getSimpleName() + fields;
  }

  @Override
  public void close() throws IOException {
    Thread.currentThread().setContextClassLoader(before);
    loader.close();
  }
}
