package weir.kafka.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.math.BigInteger;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import weir.kafka.WeirConfig;

/** The server of scripts/with-s3, whose throwaway keys are then in the environment. */
final class S3 {
  private static final String BUCKET = "weir-test";
  private static final String PAYLOAD = "UNSIGNED-PAYLOAD";

  private S3() {}

  /** Skips the test if there is none. */
  static String endpoint() {
    String endpoint = System.getenv("WEIR_TEST_S3_ENDPOINT");
    if ("true".equals(System.getenv("CI"))) {
      assertThat(endpoint).as("the server of scripts/with-s3, as CI=true").isNotNull();
    }
    assumeTrue(endpoint != null, "Skipped: it needs scripts/with-s3");
    return endpoint;
  }

  /** Returns the prefix of the store's root. */
  static String keepSnapshots(Application application, String endpoint) {
    application.settings.put(WeirConfig.SNAPSHOTS, "s3://" + BUCKET + "/kafka");
    application.settings.put(WeirConfig.S3_ENDPOINT, endpoint);
    application.settings.put(WeirConfig.S3_REGION, "us-east-1");
    return "kafka/" + application.id + "/" + application.store + "/0/";
  }

  /** The keys, without the prefix. */
  static List<String> list(String prefix) throws Exception {
    String query = "list-type=2&prefix=" + URLEncoder.encode(prefix, UTF_8);
    URI uri = URI.create(endpoint() + "/" + BUCKET + "?" + query);
    String time = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'")
        .format(ZonedDateTime.now(ZoneOffset.UTC));
    HttpRequest request = HttpRequest.newBuilder(uri).header("x-amz-date", time)
        .header("x-amz-content-sha256", PAYLOAD).header("Authorization", sign(uri, time)).build();
    HttpResponse<String> response = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1)
        .build().send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Pattern.compile("<Key>(.*?)</Key>").matcher(response.body()).results()
        .map(key -> key.group(1).substring(prefix.length())).collect(Collectors.toList());
  }

  private static String sign(URI uri, String time) throws GeneralSecurityException {
    String scope = time.substring(0, 8) + "/us-east-1/s3/aws4_request";
    String request = String.join("\n", "GET", uri.getPath(), uri.getRawQuery(),
        "host:" + uri.getAuthority(), "x-amz-date:" + time, "", "host;x-amz-date", PAYLOAD);
    byte[] key = ("AWS4" + System.getenv("WEIR_TEST_S3_SECRET")).getBytes(UTF_8);
    for (String part : scope.split("/")) {
      key = mac(key, part);
    }
    String hash = hex(MessageDigest.getInstance("SHA-256").digest(request.getBytes(UTF_8)));
    return "AWS4-HMAC-SHA256 Credential=" + System.getenv("WEIR_TEST_S3_KEY") + "/" + scope
        + ",SignedHeaders=host;x-amz-date,Signature="
        + hex(mac(key, String.join("\n", "AWS4-HMAC-SHA256", time, scope, hash)));
  }

  private static byte[] mac(byte[] key, String text) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(text.getBytes(UTF_8));
  }

  private static String hex(byte[] hash) {
    return String.format("%064x", new BigInteger(1, hash));
  }
}
