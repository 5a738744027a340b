package weir.flink;

/** Flink's suite for TTL, with canonical savepoints, which can leave out what has expired. */
class FlinkTtlSavepointSuiteTest extends FlinkTtlSuiteTest {
  @Override
  public boolean isSavepoint() {
    return true;
  }
}
