// cause: javascript. A method, three calls below the callback.
class Ledger {
  balance() {
    for (const end = Date.now() + 600; Date.now() < end;); // CULPRIT
  }
  audit() { this.balance(); return this.format(); }
  format() { return 'ok'; }
  static nightly() { return new Ledger().audit(); }
}
setTimeout(() => Ledger.nightly(), 300);
