package weir.flink.differential;

/** One use of a state at the current key, with its arguments drawn, to be made on each backend. */
final class Access {
  final String text;
  final Instance.Action action;

  Access(String text, Instance.Action action) {
    this.text = text;
    this.action = action;
  }

  @Override
  public String toString() {
    return text;
  }
}
