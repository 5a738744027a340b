package weir.kafka;

import java.util.List;

/** The entries that one call of a scan yields. */
final class Page {
  final List<Entry> entries;
  final boolean isLast;

  Page(List<Entry> entries, boolean isLast) {
    this.entries = entries;
    this.isLast = isLast;
  }
}
