// Works out ticks, polls and the nesting of callbacks from what the loop's thread gets to see, and records them.
//
// Node shows no phases. The fixed point is the mark, an immediate that runs first in every check phase. A
// poll is recorded afterwards: when the first I/O callback is seen, or else at the mark.
'use strict';

const { Type, Kind, Phase, Flag, header } = require('./format.js');
const { Int, Float, State, isPileUp } = require('./shared.js');
const { shared, put, putBegin, putTick } = require('./ring.js');
const idle = require('./idle.js');

const TICK = header(Type.Tick, 0, 0, Flag.Inferred);
const POLL_ENTER = header(Type.PollEnter, 0, 0, Flag.Inferred);
const POLL_RETURN = header(Type.PollReturn, 0, 0, Flag.Inferred);
const UNKNOWN_TIMEOUT = -2;
const UNKNOWN_EVENTS = -1;

/** How far the current tick has come. */
const Stage = Object.freeze({ Startup: 0, Timers: 1, Wait: 2, Poll: 3, Check: 4 });
/** A pass of the loop that ran no callback and took less than this was no tick. */
const EMPTY_PASS_MS = 1;

const { ints, floats } = shared;

const loop = {
  tick: 0,
  /** @type {number} */
  stage: Stage.Startup,
  /** How many callback spans this tick has, how many are open, and the index and phase of the outermost. */
  spans: 0,
  open: 0,
  outer: 0,
  phase: 0,
  /** Whether every callback is being seen. */
  hooked: false,
  stalls: 0,
};

/** Notes that the thread was at work at this time. @param {number} time @param {number} state */
function seen(time, state) {
  floats[Float.LastSeen] = time;
  ints[Int.State] = loop.stage === Stage.Startup ? State.Starting : state;
}

/** Notes that a callback, and all that followed it, is over. @param {number} time */
function rest(time) {
  seen(time, loop.stage === Stage.Poll ? State.Polled : State.Unknown);
}

/**
 * Opens a callback's span.
 * @param {number} time @param {number} kind @param {number} phase @param {number} flags @param {number} site
 * @param {import('./origins.js').Origin} [origin]
 */
function begin(time, kind, phase, flags, site, origin) {
  putBegin(header(Type.Begin, kind, phase, flags), site, time, ++loop.spans, origin);
  if (loop.open++ === 0) {
    loop.outer = loop.spans;
    loop.phase = phase;
  }
}

/** Closes spans until some are left. @param {number} time @param {number} left */
function end(time, left) {
  for (; loop.open > left; loop.open--) put(Type.End, 0, time, 0, 0);
}

/** Closes the last callback, which stays open until it is certain that no more of its work follows. */
function endCallback() {
  end(floats[Float.LastSeen], 0);
}

/** @param {number} time */
function startStretch(time) {
  floats[Float.StretchStart] = floats[Float.LastCall] = time;
  floats[Float.LongestCall] = 0;
  ints[Int.Calls] = 0;
}

/** @param {number} time */
function endStretch(time) {
  if (time - floats[Float.StretchStart] < floats[Float.Threshold]) return;
  loop.stalls++;
  if (isPileUp(shared, time)) put(header(Type.Hint, ints[Int.CallKind]), 0, time, ints[Int.Calls], 0);
}

/** Counts a callback towards the busy stretch. @param {number} time @param {number} kind */
function count(time, kind) {
  const previous = time - floats[Float.LastCall];
  if (previous > floats[Float.LongestCall]) floats[Float.LongestCall] = previous;
  floats[Float.LastCall] = time;
  ints[Int.CallKind] = kind;
  ints[Int.Calls]++;
}

/** Opens tick 0. @param {number} time @param {number} site */
function startUp(time, site) {
  putTick(Type.Tick, time, 0);
  begin(time, Kind.Script, Phase.Script, 0, site);
  startStretch(time);
  seen(time, State.Starting);
}

/** Starts a tick where the last work ended. */
function nextTick() {
  const time = floats[Float.LastSeen];
  endCallback();
  if (loop.stage === Stage.Wait) leavePoll(time);
  if (loop.stage === Stage.Startup) {
    idle.takeWait(time, time, false); // waits during start-up belong to no poll
    startStretch(time);
  }
  putTick(TICK, time, ++loop.tick);
  loop.spans = 0;
  loop.stage = Stage.Timers;
}

/** Ends the busy stretch. @param {number} time */
function enterPoll(time) {
  if (loop.stage === Stage.Wait) return;
  if (loop.stage === Stage.Timers) endCallback();
  else nextTick();
  endStretch(time);
  put(POLL_ENTER, 0, time, UNKNOWN_TIMEOUT, 0);
  loop.stage = Stage.Wait;
}

/** Starts the next busy stretch. @param {number} time */
function leavePoll(time) {
  put(POLL_RETURN, 0, time, UNKNOWN_EVENTS, 0);
  startStretch(time);
  loop.stage = Stage.Poll;
}

/**
 * Records the poll that came between the last work that was seen and this time.
 * @param {number} time @param {boolean} idlePass whether no callback has run since it returned, and none is queued
 */
function recordPoll(time, idlePass) {
  const from = floats[Float.LastSeen];
  const wait = idle.takeWait(from, time, loop.hooked);
  // Work that was not seen is taken to have followed the wait, unless the watchdog saw otherwise.
  let to = Math.min(Math.max(from + wait, floats[Float.SeenIdle]), time);
  const busy = floats[Float.SeenBusy];
  if (busy >= from && busy < time) to = busy;
  const { stalls } = loop;
  enterPoll(Math.max(to - wait, from));
  // The profiler's signals and the inspector end waits early. The wait goes on in the records until a callback runs.
  if (idlePass && time - to < EMPTY_PASS_MS && loop.stalls === stalls) return seen(time, State.Unknown);
  leavePoll(to);
  seen(time, State.Polled);
}

/**
 * Notes that the loop is past its poll. If it has waited since an earlier callback said so, then that
 * one ran in another phase.
 * @param {number} time
 */
function pastPoll(time, idlePass = false) {
  if (loop.stage !== Stage.Poll || idle.hasWaited()) recordPoll(time, idlePass);
}

/** Notes the start of the check phase. @param {number} time @param {boolean} empty */
function check(time, empty) {
  pastPoll(time, empty && loop.hooked);
  if (loop.stage === Stage.Wait) return;
  endCallback();
  loop.stage = Stage.Check;
  seen(time, State.Unknown);
}

/** Notes that a pass that seemed empty has work after its check phase. */
function afterCheck() {
  leavePoll(floats[Float.LastSeen]);
  loop.stage = Stage.Check;
}

/** Notes that a timer is about to run. */
function timers() {
  if (loop.stage !== Stage.Timers) nextTick();
}

/** Ends the last tick. @param {number} time */
function stop(time) {
  if (loop.stage !== Stage.Startup) {
    if (idle.hasWaited()) recordPoll(time, false);
    if (loop.stage === Stage.Wait) leavePoll(time);
    endStretch(time);
  }
  end(ints[Int.State] === State.Unknown ? floats[Float.LastSeen] : time, 0);
  put(Type.Stop, 0, time, 0, 0);
}

module.exports = {
  Stage,
  loop,
  seen,
  rest,
  begin,
  end,
  endCallback,
  count,
  startUp,
  nextTick,
  enterPoll,
  leavePoll,
  pastPoll,
  check,
  afterCheck,
  timers,
  stop,
};
