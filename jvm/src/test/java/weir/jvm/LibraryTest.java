package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The native library as a file: what it needs, what it shows, and how often it is mapped. */
class LibraryTest {
  private static final Path LIBRARY = Paths.get("target/classes/weir/jvm/native/libweir_jni.so");
  /** scripts/test-flink sets it where the library is built to stand alone. */
  private static final String OLD_RUNTIME = System.getenv("WEIR_OLD_LIBSTDCXX");

  @TempDir private Path folder;

  private static String output(Map<String, String> environment, String... command)
      throws Exception {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    Process process = builder.start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return printed;
  }

  private static Stream<String> readelf(String option, String pattern) throws Exception {
    String text = output(Map.of(), System.getenv("WEIR_READELF"), "-W", option, LIBRARY.toString());
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1));
  }

  @Test
  void exportsItsJniCallsAlone() throws Exception {
    assertThat(readelf("--dyn-syms", "(?:GLOBAL|WEAK|UNIQUE) +\\w+ +\\d+ (\\S+)"))
        .hasSizeGreaterThan(20).allMatch(name -> name.startsWith("Java_weir_jvm_"));
  }

  @Test
  void needsOnlyGlibc228() throws Exception {
    assumeTrue(OLD_RUNTIME != null, "Only conda's toolchain builds a library that stands alone.");
    assertThat(readelf("--dynamic", "NEEDED.*\\[(.*)]")).contains("libc.so.6")
        .allMatch(name -> name.matches("(lib(c|m|dl|rt|pthread)|ld-linux.*)\\.so\\.\\d"));
    assertThat(readelf("--version-info", "Name: (\\S+)")).isNotEmpty()
        .allMatch(name -> name.matches("GLIBC_2\\.(1?\\d|2[0-8])(\\.\\d+)?"));
    assertThat(LIBRARY.getParent().toFile().list()).containsOnly("files", "libweir_jni.so");
  }

  @Test
  void worksBesideAnOlderCppRuntime() throws Exception {
    assumeTrue(OLD_RUNTIME != null, "Only conda's toolchain builds a library that stands alone.");
    String printed = output(Map.of("LD_PRELOAD", OLD_RUNTIME, "LD_BIND_NOW", "1"),
        Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
        "-cp", "target/classes:target/test-classes", Snapshot.class.getName(), folder.toString());
    assertThat(printed.lines()).contains("files: 1")
        .filteredOn(line -> line.contains("libstdc++"))
        .isNotEmpty().allMatch(line -> line.endsWith("libstdc++.so.6.0.29"));
  }

  /** Writes a file, which takes threads and RocksDB, and prints what is mapped. */
  static final class Snapshot {
    public static void main(String[] args) throws IOException {
      Path directory = Paths.get(args[0]);
      NativeLibrary library = NativeLibrary.load(directory, RuntimeException::new);
      try (Budget budget = new Budget(library, 1 << 20, 0);
          NativeBackend backend = new NativeBackend.Home(directory, 1, budget, null,
              Duration.ofSeconds(10)).open(0, 0, List.of(), files -> { })) {
        int state =
            backend.declare("value", StateKind.VALUE, new byte[0], NativeBackend.NO_TTL, 0, 0);
        new NativeBackendTest.Sender(backend).send(Verb.PUT, state, new byte[100]);
        try (Cut cut = backend.snapshot()) {
          System.out.println("files: " + cut.await().files.size());
        }
      }
      System.out.println(Files.readString(Paths.get("/proc/self/maps")));
    }
  }

  @Test
  void jobsThatBringItThemselvesShareOneCopy() throws Exception {
    URL[] jar = {Paths.get("target/classes").toUri().toURL()};
    Function<String, RuntimeException> exceptions = RuntimeException::new;
    List<Object> stillAlive = new ArrayList<>();
    long copiesAtFirst = 0;
    for (int submission = 0; submission < 5; submission++) {
      try (URLClassLoader job = new URLClassLoader(jar, null)) {
        Class<?> type = job.loadClass(NativeLibrary.class.getName());
        Object library = type.getMethod("load", Path.class, Function.class)
            .invoke(null, folder, exceptions);
        assertThat((String) type.getMethod("version").invoke(library)).matches("\\d+\\.\\d+\\..*");
        stillAlive.add(library);
      }
      copiesAtFirst = submission == 0 ? copies() : copiesAtFirst;
    }
    assertThat(stillAlive).hasSize(5);
    assertThat(copies()).isPositive().isEqualTo(copiesAtFirst);
  }

  private static long copies() throws IOException {
    return Files.readAllLines(Paths.get("/proc/self/maps")).stream()
        .filter(line -> line.contains("libweir_jni.so") && line.contains(" r-xp ")).count();
  }
}
