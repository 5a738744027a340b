package weir.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.test.InternalMockProcessorContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;

/** What the jar carries, and how that fares on a machine other than the one that built it. */
class JarTest {
  private static final Path CLASSES = Path.of("target/classes");
  private static final Path NATIVE = CLASSES.resolve("weir/kafka/native");
  private static final Path LIBRARY = NATIVE.resolve("libweir_kafka_jni.so");
  private static final String EXPORTED = "(?:GLOBAL|WEAK|UNIQUE) +\\w+ +\\d+ (\\S+)";
  /** The scripts set these where the jar is built to stand alone. */
  private static final String CONDA = System.getenv("WEIR_CONDA");
  private static final String OLD_RUNTIME = System.getenv("WEIR_OLD_LIBSTDCXX");
  private static final String DONE = "the store is closed";

  @TempDir private Path folder;
  private Path temporary;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeEach
  void makeTemporaryFolder() throws IOException {
    temporary = Files.createDirectory(folder.resolve("tmp"));
  }

  @Test
  void exportsItsJniCallsAlone() throws Exception {
    assertThat(readelf(List.of(LIBRARY), "--dyn-syms", EXPORTED))
        .hasSizeGreaterThan(10).allMatch(name -> name.startsWith("Java_weir_kafka_"));
  }

  @Test
  void sharesNoNameWithOtherLibrariesAndNeedsOnlyGlibc228() throws Exception {
    assumeStandsAlone();
    List<Path> all = libraries();
    assertThat(readelf(all, "--dyn-syms", EXPORTED)).contains("weir_curl_easy_init")
        .allMatch(name -> name.matches("(Java_)?weir_.*"));
    assertThat(readelf(all, "--dyn-syms", "GLOBAL +\\w+ +UND (\\S+)")).isNotEmpty()
        .allMatch(name -> name.matches("weir_.*|.*@GLIBC_.*"));
    assertThat(readelf(all, "--dynamic", "(?:NEEDED|SONAME).*\\[(.*)]")).contains("libc.so.6")
        .allMatch(name -> name.matches("(lib(c|m|dl|rt|pthread)|ld-linux.*)\\.so\\.\\d")
            || name.startsWith("weir-") && Files.exists(NATIVE.resolve(name)));
    assertThat(readelf(all, "--version-info", "Name: (GLIBC_\\S+) +Flags")).isNotEmpty()
        .allMatch(name -> name.matches("GLIBC_2\\.(1?\\d|2[0-8])(\\.\\d+)?"));
  }

  @Test
  void namesNoFolderOfTheBuilder() throws Exception {
    assumeStandsAlone();
    for (Path library : libraries()) {
      assertThat(Files.readString(library, ISO_8859_1).indexOf(CONDA)).as("%s", library)
          .isNegative();
    }
  }

  @Test
  void carriesTheLicenceOfEachLibrary() throws Exception {
    assertThat(CLASSES.resolve("META-INF/LICENSE")).content().contains("Apache License");
    assertThat(CLASSES.resolve("META-INF/NOTICE")).content().contains("RocksDB", "OpenSSL");
    assumeStandsAlone();
    // Two are stand-ins.
    Map<String, String> otherNames = Map.of("ssl", "openssl", "crypto", "openssl", "z", "zlib",
        "absl", "abseil", "gcc", "stdc++", "psl", "curl", "gssapi", "curl", "weir", "rocksdb");
    List<String> projects = new ArrayList<>(List.of("leveldb", "lz4-c", "xxhash", "fmt"));
    for (Path library : libraries()) {
      String name = library.getFileName().toString().replaceAll("^(weir-)?lib|[._].*", "");
      projects.add(otherNames.getOrDefault(name, name));
    }
    Path licences = CLASSES.resolve("META-INF/licenses");
    for (String project : projects) {
      Path plain = licences.resolve(project);
      assertThat(Files.exists(plain) ? plain : licences.resolve("lib" + project))
          .isNotEmptyDirectory();
    }
  }

  @Test
  void worksBesideAnOlderCppRuntimeAndKafkasRocksDb() throws Exception {
    assumeStandsAlone();
    environment.putAll(Map.of("LD_PRELOAD", OLD_RUNTIME, "LD_BIND_NOW", "1"));
    for (List<String> steps : List.of(List.of("rocksdb", "weir"), List.of("weir", "rocksdb"))) {
      String printed = output(application(steps.get(0), steps.get(1), "weir", "maps"));
      assertThat(printed).contains(DONE, "Weir starts store", "RocksDB has value", "librocksdbjni",
          "/libstdc++.so.6.0.29", "/weir-libstdc++.so.6").doesNotContain(CONDA);
    }
  }

  @Test
  void trustsTheSystemsCertificatesWithoutTheBuildersFolder() throws Exception {
    assumeStandsAlone();
    String elsewhere = "mount -t tmpfs none \"$WEIR_CONDA\" && mount -t tmpfs none /etc/ssl/certs";
    try (TlsServer server = new TlsServer()) {
      String trusting = " && cp certificate.pem /etc/ssl/certs/ca-certificates.crt";
      environment.put("AWS_CONTAINER_CREDENTIALS_FULL_URI", server.url + "/keys");
      assertThat(output(withMounts(elsewhere + trusting, application(server.url))))
          .contains(DONE, TlsServer.REFUSAL);
      assertThat(server.signatures).isNotEmpty().allMatch(text -> text.contains("=FETCHED/"));

      server.signatures.clear();
      environment.putAll(Map.of("AWS_ACCESS_KEY_ID", "GIVEN", "AWS_SECRET_ACCESS_KEY", "secret"));
      assertThat(output(withMounts(elsewhere, application(server.url))))
          .contains("/etc/ssl/certs/ca-certificates.crt", "set AWS_CA_BUNDLE");
      assertThat(server.signatures).isEmpty();
    }
  }

  @Test
  void refusesAnUnknownServerUntilItsCertificateIsGiven() throws Exception {
    environment.putAll(Map.of("AWS_ACCESS_KEY_ID", "GIVEN", "AWS_SECRET_ACCESS_KEY", "secret"));
    try (TlsServer server = new TlsServer()) {
      assertThat(output(application(server.url))).contains("certificate");
      assertThat(server.signatures).isEmpty();

      environment.put("AWS_CA_BUNDLE", "certificate.pem");
      assertThat(output(application(server.url))).contains(TlsServer.REFUSAL);
      assertThat(server.signatures).isNotEmpty().allMatch(text -> text.contains("=GIVEN/"));
    }
  }

  @Test
  void saysThatItLacksKerberosToAProxyThatAsksForIt() throws Exception {
    assumeStandsAlone();
    try (ServerSocket proxy = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"))) {
      environment.putAll(Map.of("AWS_ACCESS_KEY_ID", "GIVEN", "AWS_SECRET_ACCESS_KEY", "secret",
          "https_proxy", "socks5h://127.0.0.1:" + proxy.getLocalPort(), "no_proxy", "none"));
      new Thread(() -> {
        while (!proxy.isClosed()) {
          try (Socket client = proxy.accept()) {
            client.getOutputStream().write(new byte[] {5, 1}); // SOCKS 5, with GSS-API.
            client.getInputStream().readAllBytes();
          } catch (IOException e) {
            // The client or the test has ended.
          }
        }
      }).start();
      assertThat(output(application("https://s3.localhost:" + proxy.getLocalPort())))
          .contains("this build has no Kerberos", DONE);
    }
  }

  @Test
  void removesWhatKilledProcessesUnpackedAndSparesLiveOnes() throws Exception {
    Process survivor = startAndAwaitStore();
    try {
      String[] ofSurvivor = temporary.toFile().list();
      assertThat(ofSurvivor).hasSize(1);
      for (int crash = 0; crash < 2; crash++) {
        startAndAwaitStore().destroyForcibly().waitFor();
        assertThat(temporary.toFile().list()).hasSize(2).contains(ofSurvivor);
      }
      assertThat(temporary.resolve(ofSurvivor[0]).resolve(LIBRARY.getFileName())).exists();
    } finally {
      survivor.destroyForcibly().waitFor();
    }
    output(application("weir"));
    assertThat(temporary).isEmptyDirectory();
  }

  @Test
  void saysWhatToDoWhereTheTemporaryFolderIsNoexec() throws Exception {
    Process process = start(withMounts("mount -t tmpfs -o noexec none tmp", application("weir")));
    assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
        .contains(temporary + " must not be mounted noexec", "-Djava.io.tmpdir=");
    assertThat(process.waitFor()).isNotZero();
  }

  private static void assumeStandsAlone() {
    assumeTrue(CONDA != null, "Only conda's toolchain builds a jar that stands alone.");
  }

  private static List<Path> libraries() throws IOException {
    List<String> lines = Files.readAllLines(NATIVE.resolve("files"));
    assertThat(NATIVE.toFile().list()).hasSameSizeAs(lines);
    return lines.stream().skip(1).map(NATIVE::resolve).collect(Collectors.toList());
  }

  private Stream<String> readelf(List<Path> files, String option, String pattern) throws Exception {
    List<String> command = new ArrayList<>(List.of(System.getenv("WEIR_READELF"), "-W", option));
    files.forEach(file -> command.add(file.toAbsolutePath().toString()));
    return Pattern.compile(pattern).matcher(output(command)).results().map(match -> match.group(1));
  }

  private List<String> application(String... steps) {
    List<String> command = new ArrayList<>(List.of(javaTool("java"), "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + temporary,
        "-cp", System.getProperty("java.class.path"), Application.class.getName()));
    command.addAll(List.of(steps));
    return command;
  }

  private static String javaTool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  /** The command alone sees what the script mounts. */
  private List<String> withMounts(String script, List<String> command) throws Exception {
    assumeTrue(start(List.of("sh", "-c", "unshare -rm mount -t tmpfs none tmp")).waitFor() == 0,
        "This machine gives a process no mounts of its own.");
    List<String> words =
        new ArrayList<>(List.of("unshare", "-rm", "sh", "-c", script + " && exec \"$@\"", "sh"));
    words.addAll(command);
    return words;
  }

  private Process start(List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("AWS_"));
    builder.environment().putAll(Map.of("AWS_EC2_METADATA_DISABLED", "true",
        "AWS_CONFIG_FILE", "/dev/null", "AWS_SHARED_CREDENTIALS_FILE", "/dev/null"));
    builder.environment().putAll(environment);
    return builder.start();
  }

  private String output(List<String> command) throws Exception {
    Process process = start(command);
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return printed;
  }

  private Process startAndAwaitStore() throws IOException {
    Process process = start(application("weir", "wait"));
    assertThat(new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8)).lines()
        .anyMatch(DONE::equals)).isTrue();
    return process;
  }

  /** Gives out credentials, as a container's agent does, and refuses all else, as S3 would. */
  private final class TlsServer implements AutoCloseable {
    static final String REFUSAL = "this bucket is closed";
    private static final String PASSWORD = "password";

    final String url;
    final List<String> signatures = new CopyOnWriteArrayList<>();
    private final HttpsServer server;

    TlsServer() throws Exception {
      keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=weir", "-ext", "san=dns:localhost");
      keytool("-exportcert", "-rfc", "-file", "certificate.pem");
      KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
      char[] password = PASSWORD.toCharArray();
      keys.init(KeyStore.getInstance(folder.resolve("keys").toFile(), password), password);
      SSLContext tls = SSLContext.getInstance("TLS");
      tls.init(keys.getKeyManagers(), null, null);
      server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
      server.setHttpsConfigurator(new HttpsConfigurator(tls));
      server.createContext("/keys", exchange -> reply(exchange, 200,
          "{\"AccessKeyId\": \"FETCHED\", \"SecretAccessKey\": \"secret\", \"Token\": \"token\","
          + "\"Expiration\": \"2199-01-01T00:00:00Z\"}"));
      server.createContext("/", exchange -> {
        signatures.add(exchange.getRequestHeaders().getFirst("Authorization"));
        reply(exchange, 403,
            "<Error><Code>AccessDenied</Code><Message>" + REFUSAL + "</Message></Error>");
      });
      server.start();
      url = "https://localhost:" + server.getAddress().getPort();
    }

    private void keytool(String... words) throws Exception {
      List<String> command = new ArrayList<>(
          List.of(javaTool("keytool"), "-keystore", "keys", "-storepass", PASSWORD));
      command.addAll(List.of(words));
      output(command);
    }

    private void reply(HttpExchange exchange, int code, String body) throws IOException {
      exchange.getRequestBody().readAllBytes();
      exchange.sendResponseHeaders(code, body.length());
      exchange.getResponseBody().write(body.getBytes(UTF_8));
      exchange.close();
    }

    @Override
    public void close() {
      server.stop(0);
    }
  }

  /** Takes the steps that its arguments name, in a JVM of its own. */
  static final class Application {
    private static final byte[] KEY = {1};

    public static void main(String[] steps) throws Exception {
      File state = Files.createTempDirectory(Path.of(""), "state").toFile();
      for (String step : steps) {
        if (step.equals("weir")) {
          useStore(state, Map.of());
        } else if (step.startsWith("https://")) {
          useStore(state,
              Map.of(WeirConfig.SNAPSHOTS, "s3://bucket", WeirConfig.S3_ENDPOINT, step));
        } else if (step.equals("rocksdb")) {
          useRocksDb(state);
        } else if (step.equals("maps")) {
          System.out.println(Files.readString(Path.of("/proc/self/maps")));
        } else {
          System.in.read();
        }
      }
    }

    private static void useStore(File state, Map<String, String> more) {
      Map<String, String> settings = new HashMap<>(more);
      settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "application");
      settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "unused:0");
      var context = new InternalMockProcessorContext<>(state, new StreamsConfig(settings));
      context.addChangelogForStore("store", "store-changelog");
      KeyValueStore<Bytes, byte[]> store = WeirStores.persistentKeyValueStore("store").get();
      store.init(context, store);
      store.put(Bytes.wrap(KEY), KEY);
      store.commit(Map.of(new TopicPartition("store-changelog", 0), 0L));
      store.close();
      System.out.println(DONE);
    }

    private static void useRocksDb(File state) throws Exception {
      try (RocksDB database = RocksDB.open(new File(state, "rocksdb").getPath())) {
        database.put(KEY, "value".getBytes(UTF_8));
        database.compactRange();
        System.out.println("RocksDB has " + new String(database.get(KEY), UTF_8));
      }
    }
  }
}
