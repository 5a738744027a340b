package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.flink.Exports.tool;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tool on the savepoints of SQL jobs, against what Flink's own serializers read from them. */
class SqlStateTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String ASYNC = "table.exec.async-state.enabled";

  private static final List<String> VIEWS = List.of(
      "CREATE VIEW orders AS SELECT n AS id, 'customer ' || CAST(MOD(n, 3) AS STRING) AS customer,"
          + " CAST(MOD(n, 2) AS INT) AS shop, CAST(n * 1.25 - 9 AS DECIMAL(9, 2)) AS price, ts"
          + " FROM numbers",
      "CREATE VIEW rates AS SELECT shop, price AS rate, ts FROM (SELECT *, ROW_NUMBER() OVER"
          + " (PARTITION BY shop ORDER BY ts DESC) AS place FROM orders) WHERE place = 1",
      "CREATE VIEW totals AS SELECT customer, shop, SUM(price) AS total FROM orders"
          + " GROUP BY customer, shop",
      "CREATE VIEW gaps AS SELECT n, NULLIF(n, 2) - 3 AS m FROM numbers WHERE n < 6",
      "CREATE VIEW every_type AS SELECT n, m > 0 AS a, CAST(m AS TINYINT) AS b,"
          + " CAST(m AS SMALLINT) AS c, CAST(m AS INT) AS d, m * 4000000000000000 AS e,"
          + " CAST(m * 0.5 AS FLOAT) AS f, CAST(m AS DOUBLE) / 3 AS g, CAST(m AS CHAR(2)) AS h,"
          + " REPEAT(U&'\\00e9', CAST(n AS INT)) AS i, CAST(m * 0.001 AS DECIMAL(18, 9)) AS j,"
          + " CAST(m * 123456789012345678.9 AS DECIMAL(38, 10)) AS k,"
          + " TIMESTAMPADD(YEAR, CAST(m * 30 AS INT), DATE '1999-12-31') AS l,"
          + " CAST(TO_TIMESTAMP_LTZ(m * 3600000, 3) AS TIME) AS o,"
          + " CAST(TO_TIMESTAMP_LTZ(m * 1001, 3) AS TIMESTAMP(3)) AS p,"
          + " CAST('1969-12-31 23:59:5' || CAST(m + 3 AS STRING) || '.123456789' AS TIMESTAMP(9))"
          + " AS q, CAST(TO_TIMESTAMP_LTZ(m, 3) AS TIMESTAMP_LTZ(6)) AS r,"
          + " CAST(m AS INT) * INTERVAL '1' MONTH AS s, CAST(m AS INT) * INTERVAL '1' SECOND AS t,"
          + " ARRAY[m, n] AS u, MAP[CAST(n AS STRING), ARRAY[CAST(m AS SMALLINT)]] AS v,"
          + " CAST(ROW(m, ARRAY[ROW(m, 'a longer text')]) AS ROW<big DECIMAL(30, 1),"
          + " `more` ARRAY<ROW<x BIGINT, y STRING>>>) AS w FROM gaps");

  private static final List<String> QUERIES = List.of(
      "SELECT * FROM every_type a JOIN orders b ON a.n = b.id",
      "SELECT * FROM orders a LEFT JOIN totals b ON a.customer = b.customer",
      "SELECT a.id, b.price FROM orders a LEFT JOIN orders b ON a.shop = b.shop"
          + " AND a.ts BETWEEN b.ts + INTERVAL '1' SECOND AND b.ts + INTERVAL '3' SECOND",
      "SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.shop = r.shop",
      "SELECT k, q, l, COUNT(*), MIN(p) FROM every_type GROUP BY k, q, l",
      "SELECT shop, COUNT(DISTINCT customer), SUM(DISTINCT price), AVG(price), COLLECT(customer),"
          + " LISTAGG(customer), LAST_VALUE(id), ARRAY_AGG(id) FROM orders GROUP BY shop",
      "SELECT MAX(total), FIRST_VALUE(customer) FROM totals",
      "SELECT customer, COUNT(DISTINCT shop), SUM(price) FROM TABLE(HOP(TABLE orders,"
          + " DESCRIPTOR(ts), INTERVAL '4' SECOND, INTERVAL '8' SECOND))"
          + " GROUP BY customer, window_start, window_end",
      "SELECT shop, COUNT(DISTINCT customer) FROM orders"
          + " GROUP BY shop, SESSION(ts, INTERVAL '3' SECOND)",
      "SELECT * FROM (SELECT id, customer, price, ROW_NUMBER() OVER (PARTITION BY customer"
          + " ORDER BY price DESC) AS place FROM orders) WHERE place <= 3",
      "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY total DESC) AS place"
          + " FROM totals) WHERE place <= 2",
      "SELECT id, SUM(price) OVER w, COUNT(DISTINCT shop) OVER w FROM orders WINDOW w AS"
          + " (PARTITION BY customer ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)",
      "SELECT id, LAG(price, 2) OVER (PARTITION BY shop ORDER BY ts) FROM orders");

  private static final List<String> ASYNC_QUERIES = List.of(
      "SELECT * FROM rates",
      "SELECT * FROM orders a JOIN totals b ON a.customer = b.customer");

  @TempDir static Path folder;

  private static Savepoints plain;
  private static Savepoints async;

  /** Two of one state. */
  private static final class Savepoints {
    final Path canonical;
    final Path own;

    Savepoints(SqlJob job, List<String> queries, Map<String, String> options) throws Exception {
      List<String> statements = new ArrayList<>(VIEWS);
      statements.addAll(queries);
      job.start(statements, options, 0, 20, null);
      // Flink takes no canonical savepoint of async state.
      boolean isAsync = options.containsKey(ASYNC);
      canonical = isAsync ? folder.resolve("exported")
          : job.savepoint(folder, SavepointFormatType.CANONICAL);
      own = job.stop(folder, SavepointFormatType.NATIVE);
      if (isAsync) {
        tool("export", own, "--to", canonical, "--format", "flink-canonical");
      }
    }

    void expectDumpsEqualFlinksReading() throws Exception {
      List<JsonNode> expected = new ArrayList<>();
      for (Map<String, Object> entry : FlinkReading.entriesOf(canonical)) {
        expected.add(JSON.readTree(JSON.writeValueAsString(entry)));
      }
      for (Path savepoint : List.of(canonical, own)) {
        String dump = tool("dump", savepoint);
        assertThat(dump.lines().filter(line -> line.contains("\"hex\""))).isEmpty();
        assertThat(keyedEntries(dump)).containsExactlyInAnyOrderElementsOf(expected);
      }
    }
  }

  @BeforeAll
  static void runJobs() throws Exception {
    try (SqlJob job = new SqlJob(Backend.WEIR)) {
      plain = new Savepoints(job, QUERIES, Map.of());
      async = new Savepoints(job, ASYNC_QUERIES,
          Map.of(ASYNC, "true", "table.exec.state.ttl", "1 d"));
    }
  }

  @Test
  void dumpsWhatFlinkReadsFromEveryKindOfOperator() throws Exception {
    plain.expectDumpsEqualFlinksReading();
    assertThat(statesOf(plain)).contains("left-records", "right-records", "IntervalJoinLeftCache",
        "left", "right", "accState", "distinctAcc_0", "window-aggs", "session-window-mapping",
        "data-state-with-append", "sorted-map", "deduplicate-state", "inputState");
  }

  @Test
  void dumpsWhatFlinkReadsFromAsyncStateWithATtl() throws Exception {
    async.expectDumpsEqualFlinksReading();
    assertThat(statesOf(async)).contains("left-records", "deduplicate-state");
  }

  @Test
  void findsAKeyAndLooksIntoRows() throws Exception {
    for (Path savepoint : List.of(plain.canonical, plain.own)) {
      for (String key : List.of("[\"customer 1\",0]", "customer 1,0")) {
        assertThat(query(savepoint, "--key", key)).isNotEmpty()
            .allMatch(entry -> entry.at("/value/0").asText().equals("10.50"));
      }
      assertThat(query(savepoint, "--state", "deduplicate-state", "--where", "value.1=14.75"))
          .extracting(entry -> entry.get("key").toString()).containsExactly("[1]");
    }
  }

  private static List<JsonNode> query(Path savepoint, Object... flags) throws Exception {
    List<Object> arguments = new ArrayList<>(List.of("query", savepoint));
    arguments.addAll(List.of(flags));
    return keyedEntries(tool(arguments.toArray()));
  }

  private static List<String> statesOf(Savepoints savepoints) throws Exception {
    return keyedEntries(tool("dump", savepoints.own)).stream()
        .map(entry -> entry.get("state").asText()).distinct().collect(Collectors.toList());
  }

  private static List<JsonNode> keyedEntries(String printed) throws Exception {
    List<JsonNode> entries = new ArrayList<>();
    for (String line : printed.split("\n")) {
      if (line.contains("\"key_group\"")) {
        entries.add(((ObjectNode) JSON.readTree(line))
            .retain("state", "key_group", "key", "namespace", "user_key", "value", "timestamp"));
      }
    }
    return entries;
  }
}
