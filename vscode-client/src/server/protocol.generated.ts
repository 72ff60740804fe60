// Written by `python3 dev.py generate`. Do not edit.

export interface Requests {
  open: { params: { path: string; preselect?: boolean; workspace?: string | null; workDoneToken?: number | string | null }; result: OpenResult };
  select: { params: { traceId?: number | string | null; filter?: Filter | null; baselineId?: number | string | null; baselineFilter?: Filter | null; basis?: "auto" | "total" | "rate" | "share" | "request" | null }; result: null };
  close: { params: { traceId?: number | string | null }; result: null };
  symbols: { params: { traceId?: number | string | null; limit?: number; wait?: boolean }; result: SymbolStatus };
  diff: { params: { traceId?: number | string | null; filter?: Filter | null; baselineId?: number | string | null; baselineFilter?: Filter | null; basis?: "auto" | "total" | "rate" | "share" | "request" | null; limit?: number; failAbove?: number | null; group?: "function" | "namespace" | "module" | "package"; onlyMine?: boolean; search?: string; sort?: "significance" | "name" | "before" | "after" | "change"; reverse?: boolean }; result: Diff };
  export: { params: { path: string; traceId?: number | string | null; filter?: Filter | null; format?: "speedscope" | "folded" | "pprof" | null; force?: boolean }; result: Exported };
  lineHeat: { params: { uri: string; traceId?: number | string | null; filter?: Filter | null }; result: LineHeatResult | NoLineHeat };
  report: { params: { traceId?: number | string | null; filter?: Filter | null }; result: Report };
  recipe: { params: { goal?: string; tool?: string | null; providers?: string[]; bufferMb?: number | null; processId?: number | null }; result: Recipes };
  runningProcesses: { params: object; result: RunningProcesses };
  explainPause: { params: { traceId?: number | string | null; filter?: Filter | null; number?: number | null }; result: PauseVerdict };
  flameGraph: { params: { traceId?: number | string | null; filter?: Filter | null; view?: View | null; path?: number[]; inverted?: boolean; width?: number; search?: string; differential?: boolean }; result: FlameGraph };
  health: { params: { traceId?: number | string | null }; result: HealthReport };
  hotFunctions: { params: { traceId?: number | string | null; filter?: Filter | null; sort?: "self" | "total" | "caused"; limit?: number; ownFirst?: boolean; group?: "function" | "namespace" | "module" | "package" }; result: HotFunctions };
  hotLines: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number }; result: HotLines };
  hotStacks: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number }; result: HotStacks };
  callTree: { params: { traceId?: number | string | null; filter?: Filter | null; path?: number[]; depth?: number | null; limit?: number }; result: CallTree };
  neighbours: { params: { traceId?: number | string | null; filter?: Filter | null; function: number | string; limit?: number }; result: Neighbours };
  timeline: { params: { traceId?: number | string | null; filter?: Filter | null; buckets?: number }; result: Timeline };
  gcPauses: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number; sort?: "pause" | "time" | "suspend" | "duration" | "generation" | "before" | "after" | "promoted" | "allocated" | "rate" | "number" | "process" | "reason" | "interrupted"; reverse?: boolean; offset?: number }; result: GcPauses };
  heapSizes: { params: { traceId?: number | string | null; filter?: Filter | null; buckets?: number }; result: HeapSizes };
  threadStates: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number; buckets?: number }; result: ThreadStates };
  requests: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number }; result: RequestList };
  waterfall: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number }; result: Waterfall };
  pool: { params: { traceId?: number | string | null; filter?: Filter | null }; result: PoolVerdict };
  startup: { params: { traceId?: number | string | null; filter?: Filter | null; limit?: number }; result: StartupTimes };
  loopBlocks: { params: { traceId?: number | string | null; filter?: Filter | null; minMs?: number; limit?: number }; result: LoopBlocks };
  events: { params: { traceId?: number | string | null; filter?: Filter | null; search?: string; provider?: string | null; name?: string | null; sort?: "time" | "name" | "span" | "thread"; reverse?: boolean; offset?: number; limit?: number; buckets?: number }; result: EventPage };
  fileIo: { params: { traceId?: number | string | null; filter?: Filter | null; sort?: "bytes" | "time" | "operations" | "failures" | "disk" | "read" | "written" | "reads" | "writes" | "disk-read" | "disk-written" | "name"; reverse?: boolean; limit?: number; file?: number | null }; result: FileIo };
  ioTimeline: { params: { traceId?: number | string | null; filter?: Filter | null; buckets?: number }; result: IoTimeline };
  tracks: { params: { traceId?: number | string | null; filter?: Filter | null; buckets?: number }; result: Tracks };
  functionTable: { params: { traceId?: number | string | null; filter?: Filter | null; view?: View; sort?: "self" | "total" | "name"; reverse?: boolean; search?: string; limit?: number }; result: FunctionTable };
  stackContext: { params: { traceId?: number | string | null; filter?: Filter | null; view?: View; path?: number[]; function?: number | null; inverted?: boolean }; result: StackContextResult };
}

export interface OpenResult extends OpenedTrace {
  preselected?: Preselected | null;
}

export interface OpenedTrace extends TraceInfo {
  traceId: string;
  path: string;
  name: string;
}

export interface TraceInfo {
  format: string;
  durationMs: number | null;
  hasTimes: boolean;
  events: number;
  lostEvents: number | null;
  processCount: number;
  processes: ProcessInfo[];
  metrics: MetricInfo[];
  health: Health;
  notes: NoteFields[];
}

export interface ProcessInfo {
  pid: number | null;
  name: string | null;
  samples: number;
  gcs: number | null;
}

export interface MetricInfo {
  id: string;
  label: string;
  unit: string;
  estimated: boolean;
  samples: number;
  total: number;
}

export interface Health {
  status: "ok" | "limited" | "unreliable";
  matters: boolean;
  summary: string;
  remedy: string | null;
}

export interface NoteFields {
  code: string;
  severity: "error" | "warning" | "info";
  message: string;
  remedy: string;
  count: number | null;
}

export interface Preselected {
  pid: number;
  message: string;
}

export interface Filter {
  metric?: string | null;
  process?: number | string | null;
  thread?: number | null;
  fromMs?: number | null;
  toMs?: number | null;
  route?: string | null;
  request?: number | null;
  rawStacks?: boolean;
}

export interface SymbolStatus {
  pending: boolean;
  moduleCount: number;
  label: string;
  modules: ModuleSymbols[];
}

export interface ModuleSymbols {
  name: string;
  path: string;
  pdb: WantedPdb | null;
  status: "resolved" | "exports" | "pending" | "not-found" | "mismatch" | "unreadable" | "no-identity";
  source: "pdb" | "exports" | "elf" | null;
  file: string | null;
  samples: number;
  namedSamples: number;
  reasons: string[];
  remedy: string | null;
  title: string;
  label: string;
}

export interface WantedPdb {
  name: string | null;
  key: string;
}

export interface Diff extends Totals, Gate {
  baseline: Totals;
  basis: "total" | "rate" | "share" | "request";
  otherBasis: "total" | "rate" | "share" | "request" | null;
  scale: number | null;
  comparison: string;
  warnings: string[];
  whole: LabelledChange;
  functions: FunctionChange[];
  functionCount: number;
  routes: RouteChange[] | null;
  routeCount: number | null;
}

export interface Totals {
  metric: string | null;
  unit: string | null;
  estimated: boolean;
  samples: number;
  total: number | null;
  summary: string;
}

export interface Gate {
  failed: boolean | null;
  undecided: string | null;
  regressions: FunctionChange[] | null;
  routeRegressions: RouteChange[] | null;
}

export interface FunctionChange extends Names, LabelledChange {
  id: number | null;
  baselineId: number | null;
  selfBefore: number | null;
  selfScaledBefore: number | null;
  selfAfter: number | null;
  selfChange: number | null;
  selfSignificant: boolean;
  judged: boolean;
  selfJudged: boolean;
}

export interface Names {
  name: string;
  shortName: string;
  module: string | null;
}

export interface LabelledChange extends ChangeOnBothBases {
  label: string;
}

export interface ChangeOnBothBases extends ChangeFields {
  otherChange: number | null;
  otherSignificant: boolean | null;
}

export interface ChangeFields {
  before: number | null;
  scaledBefore: number | null;
  after: number | null;
  change: number | null;
  significant: boolean;
}

export interface RouteChange {
  route: string;
  beforeCount: number;
  afterCount: number;
  coldCount: number;
  p50: PercentileChange;
  p90: PercentileChange;
  p99: PercentileChange;
  label: string;
}

export interface PercentileChange {
  beforeMs: number | null;
  afterMs: number | null;
  change: number | null;
  judged: boolean;
  significant: boolean;
}

export interface Exported extends Totals {
  format: "speedscope" | "folded" | "pprof";
  path: string;
  label: string;
}

export interface LineHeatResult extends Totals {
  lines: HotLine[];
  caveat: string | null;
  withheld: string | null;
}

export interface HotLine {
  line: number;
  self: number;
  total: number | null;
  selfSamples: number;
  totalSamples: number | null;
  share: number;
  heat: number;
  label: string;
  awaits?: LineAwaitFields;
}

export interface LineAwaitFields {
  count: number;
  typicalMs: number | null;
  route: string | null;
  routeShare: number | null;
  label: string;
}

export interface NoLineHeat {
  lines: HotLine[];
  caveat: null;
  withheld: null;
}

export interface Report {
  summary: string;
  findings: Finding[];
  checked: ("hot-code" | "slow-await" | "thread-pool-starvation" | "event-loop-block" | "lock-contention" | "gc-pause" | "allocation" | "growing-heap" | "exceptions" | "file-io" | "startup" | "regression" | "recording")[];
  unknown: string[];
}

export interface Finding {
  kind: "hot-code" | "slow-await" | "thread-pool-starvation" | "event-loop-block" | "lock-contention" | "gc-pause" | "allocation" | "growing-heap" | "exceptions" | "file-io" | "startup" | "regression" | "recording";
  title: string;
  summary: string;
  advice: string;
  function: FunctionName | null;
  location: Location | null;
  place: string | null;
  costMs: number | null;
  filter: FindingFilter;
  view: "flame" | "requests" | "blocks" | "gc" | "io" | "compare" | "notes";
  gc: number | null;
  command: string;
}

export interface FunctionName extends Names {
  id: number;
}

export interface Location {
  uri: string;
  range: Range;
}

export interface Range {
  start: Point;
  end: Point;
}

export interface Point {
  line: number;
  character: number;
}

export interface FindingFilter {
  metric: string;
  process: number | string;
  thread: number;
  fromMs: number;
  toMs: number;
  route: string;
  request: number;
}

export interface Recipes {
  goal: string;
  title: string;
  recipes: Recipe[];
  goals: RecipeGoal[];
}

export interface Recipe {
  tool: string;
  title: string;
  needs: string;
  steps: RecipeStep[];
  answers: string[];
  cannotAnswer: string[];
  caveats: string[];
}

export interface RecipeStep {
  label: string;
  command: string | null;
}

export interface RecipeGoal {
  id: string;
  title: string;
}

export interface RunningProcesses {
  processes: RunningProcess[];
}

export interface RunningProcess {
  pid: number;
  command: string;
}

export interface PauseVerdict extends PauseFigures {
  summary: string;
  advice: string[];
  unknowns: MissingEvidence[];
}

export interface PauseFigures extends Collection {
  process: string | null;
  cause: "stolen-cpu" | "blocked" | "suspension" | "imbalance" | "work" | "unknown";
  estimatedFromSamples: boolean;
  stolenMs: number | null;
  blockedMs: number | null;
  slowestHeap: number | null;
  stage: string | null;
  heaps: PauseHeap[];
  stages: PauseStage[];
  culprits: Culprit[];
  thefts: CpuTheft[];
  blocks: HeapBlock[];
}

export interface Collection {
  pid: number | null;
  number: number | null;
  generation: number | null;
  type: string | null;
  reason: string | null;
  startMs: number;
  pauseMs: number | null;
  suspendMs: number | null;
  durationMs: number | null;
  heapCount: number | null;
  estimated: boolean;
  interrupted: string | null;
  title: string;
  label: string;
  endMs: number | null;
  heapBeforeBytes: number | null;
  heapAfterBytes: number | null;
  promotedBytes: number | null;
  allocatedBytes: number | null;
  allocatedBytesPerSecond: number | null;
  compacted: boolean | null;
}

export interface PauseHeap extends StageHeap {
  tid: number | null;
  priority: number | null;
  spans: HeapSpan[];
}

export interface StageHeap extends HeapTimes {
  heap: number;
}

export interface HeapTimes {
  workingMs: number;
  singleThreadedMs: number;
  restartingMs: number;
  waitingMs: number;
  blockedMs: number | null;
  stolenMs: number | null;
  unknownMs: number;
  wakeUpMs: number;
  joinWaitMs: number;
}

export interface HeapSpan {
  startMs: number;
  endMs: number;
  state: "suspending" | "working" | "single-threaded" | "restarting" | "waiting" | "waking" | "blocked" | "stolen" | "unknown";
  stage: string | null;
}

export interface PauseStage {
  stage: string | null;
  label: string | null;
  durationMs: number | null;
  slowestHeap: number | null;
  heaps: StageHeap[];
}

export interface Culprit extends PrioritizedThread, CodePlace {
  label: string;
  role: "took-cpu" | "slow-to-suspend";
  stolenMs: number | null;
  delayMs: number;
  readyMs: number | null;
}

export interface PrioritizedThread extends ThreadIdentity {
  priority: number | null;
}

export interface ThreadIdentity {
  pid: number | null;
  process: string | null;
  tid: number | null;
  name: string | null;
}

export interface CodePlace {
  stack: StackFrame[] | null;
  function: FunctionName | null;
  location: Location | null;
}

export interface StackFrame {
  id: number;
  name: string;
}

export interface CpuTheft extends HeapStall, CodePlace {
  cpu: number;
  by: PrioritizedThread;
}

export interface HeapStall {
  startMs: number;
  lengthMs: number;
  delayMs: number;
  stage: string | null;
  heap: number;
  tid: number | null;
  priority: number | null;
  label: string;
}

export interface HeapBlock extends HeapStall, CodePlace {
  reason: string | null;
  readiedBy: BlockWaker | null;
}

export interface BlockWaker extends ThreadIdentity, CodePlace {
  label: string;
}

export interface MissingEvidence {
  message: string;
  remedy: string;
}

export interface View {
  onlyMine?: boolean;
  group?: "function" | "namespace" | "module" | "package";
  fold?: number[];
  focus?: number | null;
}

export interface FlameGraph extends Totals {
  label: string;
  found: SearchCost | null;
  frames: FlameFrames;
  functions: FlameFunctions;
  legend: string[];
}

export interface SearchCost {
  value: number;
  label: string;
}

export interface FlameFrames {
  parent: number[];
  depth: number[];
  function: number[];
  start: number[];
  total: number[];
  self: number[];
  samples: number[];
  share: string[];
  leftOut: number[];
  before?: (number | null)[];
  change?: (number | null)[];
  significant?: number[];
}

export interface FlameFunctions {
  id: number[];
  name: string[];
  module: number[];
  legend: number[];
  own: number[];
  matches: number[] | null;
}

export interface HealthReport extends Health {
  notes: NoteFields[];
  answers: HealthTopic[];
}

export interface HealthTopic {
  topic: string;
  available: boolean;
  label: string;
}

export interface HotFunctions extends Totals {
  functions: HotFunction[];
  notice: string | null;
  breakdown: CostBreakdown | null;
}

export interface HotFunction extends FunctionCost {
  title: string;
  location?: Location | null;
  place?: string | null;
  caused?: number;
}

export interface FunctionCost extends FunctionName, CostFields {
  inlined: boolean | null;
  label: string;
}

export interface CostFields {
  self: number;
  total: number;
  selfSamples: number;
  totalSamples: number;
}

export interface CostBreakdown {
  title: string;
  count: number;
  rows: BreakdownRow[];
}

export interface BreakdownRow {
  name: string;
  value: number;
  samples: number;
  label: string;
}

export interface HotLines extends Totals {
  lines: RankedLine[];
  caveat: string | null;
  withheld: string | null;
}

export interface RankedLine {
  location: Location;
  place: string;
  function: FunctionName;
  text: string;
  caused: number;
  self: number;
  total: number | null;
  selfSamples: number;
  totalSamples: number | null;
  label: string;
}

export interface HotStacks extends Totals {
  stacks: HotStack[];
}

export interface HotStack {
  frames: StackFrame[];
  value: number;
  samples: number;
  label: string;
  breakdown: CostBreakdown | null;
}

export interface CallTree extends Totals {
  nodes: CallNode[];
}

export interface CallNode extends FunctionName, CostFields {
  depth: number;
  childCount: number;
}

export interface Neighbours extends Totals {
  function: LocatedFunction;
  breakdown: CostBreakdown | null;
  recursive: boolean;
  callers: Neighbour[];
  callees: Neighbour[];
}

export interface LocatedFunction extends FunctionCost {
  location: Location | null;
}

export interface Neighbour extends CallShare {
  samples: number;
  location: Location | null;
}

export interface CallShare extends FunctionName {
  value: number;
  share: number | null;
  label: string;
}

export interface Timeline extends Totals {
  startMs: number | null;
  bucketMs: number | null;
  values: number[] | null;
  threads: ThreadValues[];
  threadCount: number;
  gcPauseMs: number[] | null;
  gcPauses: TimelinePause[] | null;
  pools: PoolTrack[];
}

export interface ThreadValues {
  pid: number | null;
  tid: number | null;
  name: string | null;
  values: number[];
}

export interface TimelinePause {
  pid: number | null;
  number: number | null;
  generation: number | null;
  startMs: number;
  pauseMs: number;
  estimated: boolean;
}

export interface PoolTrack {
  pid: number | null;
  label: string;
  threads: (number | null)[] | null;
  blockedThreads: number[] | null;
  queueDelayMs: number[] | null;
  starvedFromMs: number[];
  starvedToMs: number[];
}

export interface GcPauses {
  count: number | null;
  totalPauseMs: number | null;
  estimated: boolean;
  label: string;
  processes: GcProcess[];
  collections: Collection[];
  otherPauses: Collection[];
}

export interface GcProcess {
  pid: number | null;
  name: string | null;
  count: number;
  totalPauseMs: number | null;
  pausedShare: number | null;
  p50Ms: number | null;
  p90Ms: number | null;
  p99Ms: number | null;
  maxMs: number | null;
  joinWaitMs: number[] | null;
  label: string;
}

export interface HeapSizes {
  startMs: number;
  bucketMs: number;
  processes: HeapTrack[] | null;
}

export interface HeapTrack {
  pid: number | null;
  name: string | null;
  beforeBytes: (number | null)[];
  afterBytes: (number | null)[];
}

export interface ThreadStates {
  startMs: number;
  bucketMs: number | null;
  label: string;
  threadCount: number | null;
  threads: ThreadTimes[] | null;
}

export interface ThreadTimes extends ThreadIdentity, StateTimes {
  readiedBy: Waker[] | null;
  track: StateTrack | null;
}

export interface StateTimes {
  observedMs: number;
  runningMs: number;
  readyMs: number;
  blockedMs: number;
  unknownMs: number;
}

export interface Waker extends ThreadIdentity {
  blockedMs: number;
  count: number;
  label: string;
}

export interface StateTrack {
  runningMs: number[];
  readyMs: number[];
  blockedMs: number[];
}

export interface RequestList {
  count: number;
  routeCount: number;
  routes: RouteLatency[];
  slowest: SlowRequest[];
  starvation: Starvation | null;
  summary: string;
  remedy: string | null;
}

export interface RouteLatency {
  route: string;
  count: number;
  p50Ms: number;
  p90Ms: number;
  p99Ms: number;
  maxMs: number;
  totalMs: number;
}

export interface SlowRequest extends RequestParts {
  id: number;
  route: string;
  path: string | null;
  startMs: number;
  durationMs: number;
}

export interface RequestParts {
  cpuMs: number | null;
  awaitMs: number | null;
  blockedMs: number | null;
  gcMs: number | null;
  queueMs: number | null;
  unknownMs: number;
}

export interface Starvation {
  pid: number | null;
  startMs: number;
  endMs: number;
  starvedMs: number;
  threadsBefore: number | null;
  mostThreads: number | null;
  longestQueueDelayMs: number | null;
  lines: BlockingLine[];
  summary: string;
  advice: string[];
  filter: EvidenceFilter;
}

export interface BlockingLine {
  function: FunctionName | null;
  location: Location | null;
  line: number | null;
  call: "task" | "sleep" | "lock" | "wait" | "io";
  route: string | null;
  threads: number;
  blockedMs: number;
  longestMs: number;
  label: string;
}

export interface EvidenceFilter {
  metric: string | null;
  process: number | null;
  fromMs: number;
  toMs: number;
}

export interface Waterfall {
  request: SlowRequest;
  steps: WaterfallStep[];
  omitted: number;
  summary: string;
  remedy: string | null;
}

export interface WaterfallStep {
  kind: "cpu" | "await" | "blocked" | "lock" | "gc" | "queue" | "http" | "activity";
  label: string;
  startMs: number;
  durationMs: number;
  count: number;
  pieces: number[][];
  depth: number;
  location: Location | null;
}

export interface PoolVerdict {
  starved: boolean | null;
  starvation: Starvation | null;
  mostThreads: number | null;
  longestQueueDelayMs: number | null;
  summary: string;
  remedy: string | null;
}

export interface StartupTimes extends JitFigures {
  loadMs: number | null;
  methodCount: number;
  assemblyCount: number;
  methods: CompiledMethod[];
  assemblies: AssemblyTimes[];
  summary: string;
  remedy: string | null;
}

export interface JitFigures {
  jitMs: number | null;
  backgroundJitMs: number | null;
  compilations: number | null;
}

export interface CompiledMethod extends Names, JitFigures {
  firstMs: number;
  location: Location | null;
}

export interface AssemblyTimes extends JitFigures {
  name: string | null;
  loadedAtMs: number | null;
  loadMs: number | null;
}

export interface LoopBlocks {
  count: number | null;
  totalMs: number | null;
  blocks: LoopBlock[];
  summary: string;
  remedy: string | null;
}

export interface LoopBlock {
  startMs: number;
  durationMs: number;
  gcMs: number;
  estimated: boolean;
  startup: boolean;
  function: FunctionName | null;
  location: Location | null;
  stack: BlockFrame[];
  filter: BlockFilter;
  label: string;
}

export interface BlockFrame extends FunctionName {
  ms: number;
  location: Location | null;
}

export interface BlockFilter {
  process: number | null;
  thread: number | null;
  fromMs: number;
  toMs: number;
}

export interface EventPage {
  count: number;
  offset: number;
  nextOffset: number | null;
  complete: boolean;
  label: string;
  events: AppEvent[];
  kinds: EventCount[];
  markers: EventMarkers | null;
  spans: NamedSpan[] | null;
}

export interface AppEvent {
  id: number;
  timeMs: number;
  pid: number | null;
  tid: number | null;
  provider: string;
  name: string;
  eventId: number;
  level: number | null;
  opcode: "start" | "stop" | null;
  activityId: string | null;
  fields: Record<string, unknown> | null;
  text: string;
  span: EventSpan | null;
}

export interface EventSpan {
  startMs: number;
  endMs: number;
  durationMs: number;
}

export interface EventCount {
  provider: string;
  name: string;
  count: number;
}

export interface EventMarkers {
  startMs: number;
  bucketMs: number;
  counts: number[];
}

export interface NamedSpan extends EventSpan {
  id: number;
  name: string;
}

export interface FileIo {
  recorded: boolean;
  label: string;
  fileCount: number | null;
  totals: IoTotals | IoFigures;
  files: IoFile[];
  processes: IoProcess[];
  stacks: HotStack[] | null;
  notes: NoteFields[];
}

export interface IoTotals extends IoFigures {
  label: string;
}

export interface IoFigures {
  reads: number | null;
  writes: number | null;
  readBytes: number | null;
  writeBytes: number | null;
  pagingBytes: number | null;
  opens: number | null;
  readMs: number | null;
  writeMs: number | null;
  timeMs: number | null;
  failures: number | null;
  diskReads: number | null;
  diskWrites: number | null;
  diskReadBytes: number | null;
  diskWriteBytes: number | null;
  diskTimeMs: number | null;
  hardFaults: number | null;
  hardFaultBytes: number | null;
  hardFaultMs: number | null;
}

export interface IoFile extends IoRow {
  id: number;
  path: string | null;
}

export interface IoRow extends IoTotals {
  title: string;
}

export interface IoProcess extends IoRow {
  pid: number | null;
  name: string | null;
}

export interface IoTimeline {
  startMs: number;
  bucketMs: number;
  readBytes: number[] | null;
  writeBytes: number[] | null;
  diskReadBytes: number[] | null;
  diskWriteBytes: number[] | null;
}

export interface Tracks {
  unit: string | null;
  startMs: number;
  bucketMs: number;
  all: Track | null;
  processes: ProcessTrack[];
  processCount: number;
  processCosts: ProcessCost[];
  threads: ThreadTrack[];
  threadCount: number;
  gc: PauseTrack | null;
  pools: PoolTrack[];
}

export interface Track {
  name: string | null;
  label: string;
  values: number[];
}

export interface ProcessTrack extends Track {
  pid: number | null;
}

export interface ProcessCost {
  pid: number;
  name: string | null;
  value: number;
  label: string;
}

export interface ThreadTrack extends ProcessTrack {
  tid: number | null;
}

export interface PauseTrack {
  count: number;
  estimated: boolean;
  startMs: number[];
  pauseMs: number[];
  generation: (number | null)[];
  number: (number | null)[];
  pid: (number | null)[];
}

export interface FunctionTable extends Totals {
  count: number;
  functions: TableRow[];
}

export interface TableRow extends FunctionName, CostFields {
  own: boolean;
  selfLabel: string;
  totalLabel: string;
  selfShare: string;
  totalShare: string;
}

export interface StackContextResult {
  function: FunctionCost;
  frame: FrameCost | null;
  location: Location | null;
  noSource: string | null;
  breakdown: CostBreakdown | null;
  recursive: boolean;
  callers: CallShare[];
  callerCount: number;
  callees: CallShare[];
  calleeCount: number;
  remark: string | null;
  noneLabel: string;
}

export interface FrameCost extends CostFields {
  label: string;
}

export interface DidChangeParams {
  active: Selection | null;
  traces: OpenedTrace[];
}

export interface Selection {
  traceId: string;
  filter: FilterFields;
  label: string;
  summary: string;
  baseline: BaselineSelection | null;
}

export interface FilterFields {
  metric: string | null;
  process: number | string | null;
  thread: number | null;
  fromMs: number | null;
  toMs: number | null;
  route: string | null;
  request: number | null;
  rawStacks: boolean;
}

export interface BaselineSelection {
  traceId: string;
  path: string;
  filter: FilterFields | null;
  usedFilter: FilterFields;
  basis: "auto" | "total" | "rate" | "share" | "request";
  label: string;
  summary: string;
}
