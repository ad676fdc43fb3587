// The replies of the server, which src/viewer writes. Times are milliseconds since the Unix epoch.
// Only the type checker reads this file.

/** @typedef {"RUNNING" | "SUCCEEDED" | "FAILED" | "TIMED_OUT" | "ABORTED"} ExecutionStatus */
/** @typedef {"running" | "retrying" | "succeeded" | "caught" | "failed" | "aborted"} VisitStatus */
/** @typedef {Partial<Record<ExecutionStatus, number>>} Counts */

/**
 * @typedef {object} Session
 * @property {boolean} isReadOnly
 * @property {boolean} hasLogin
 */

/**
 * @typedef {object} Workflow
 * @property {string} name
 * @property {boolean} isExpress
 * @property {Version[]} versions Newest first.
 */

/**
 * @typedef {object} Version
 * @property {string} fingerprint
 * @property {number} firstSeen
 * @property {boolean} isCurrent
 * @property {boolean} isServed
 * @property {Counts} counts
 */

/**
 * @typedef {object} Definition
 * @property {string | null} text
 * @property {string | null} svg
 * @property {string | null} problem Why there is no picture.
 * @property {State[]} states In the order of their numbers in the picture.
 */

/**
 * @typedef {object} State
 * @property {string} name
 * @property {string} type
 * @property {string | null} owner The Parallel or Map that it lies in.
 * @property {boolean} isDistributed
 * @property {string | null} comment
 * @property {string} text Its definition, without the states inside it.
 */

/**
 * @typedef {object} Execution
 * @property {string} id
 * @property {string} workflow
 * @property {string} name
 * @property {string} fingerprint
 * @property {ExecutionStatus} status
 * @property {string | null} state
 * @property {number} started
 * @property {number | null} stopped
 * @property {number} redriveCount
 * @property {boolean} isServed
 * @property {boolean} isRedrivable
 * @property {string | null} parent
 * @property {string | null} fault
 * @property {string | null} [error] The name of the error that ended it. Only a list has this.
 */

/** @typedef {{now: number, executions: Execution[], damaged: string[], next: string | null}} ExecutionPage */

/**
 * @typedef {object} Progress How one execution stands.
 * @property {number} now
 * @property {Execution} execution
 * @property {Failure | null} failure
 * @property {string | null} failedVisit
 * @property {Rows<Wait>} waits
 * @property {number} children At most 100.
 * @property {HistoryExtent} history
 * @property {Record<string, Tally>} states
 * @property {[string, string, boolean][]} transitions From, to, and whether by a catcher.
 */

/**
 * @typedef {object} HistoryExtent
 * @property {number} first The id of the first event that is kept.
 * @property {number} read The id of the last event that the server has read.
 * @property {number} described The id of the last event when the rest of the reply was made.
 * @property {number} last
 * @property {number | null} began The time of the first event.
 * @property {number | null} latest The time of the last event that the server has read.
 * @property {boolean} isLoading
 * @property {string | null} problem
 */

/** @typedef {{status: VisitStatus, counts: Partial<Record<VisitStatus, number>>}} Tally */
/** @typedef {{error: string | null, cause: string | null}} Failure */

/**
 * @typedef {object} Wait Where a running execution is.
 * @property {string} state
 * @property {number[]} items The index of each Map item that it lies in, outermost first.
 * @property {string | null} visit
 * @property {number | null} entered
 * @property {number} attempt
 * @property {boolean} isBackingOff Whether that attempt has failed, and the next is yet to begin.
 * @property {boolean} awaitsWorker Whether it is an activity that no worker has taken.
 * @property {Failure | null} failure
 * @property {number | null} wake
 * @property {string | null} token
 */

/**
 * @typedef {object} Visit One run of a state, a branch or an item.
 * @property {string} key
 * @property {string} kind A state's type, `Branch` or `Item`.
 * @property {string} state For a branch, its first state. For an item, its Map.
 * @property {number[]} items
 * @property {VisitStatus} status
 * @property {number} began
 * @property {number | null} ended
 * @property {number} attempts
 * @property {number} children
 * @property {string | null} error
 */

/** @typedef {{visit: Visit, depth: number, isOpen: boolean, failedAttempts: [number, number][]}} TimelineRow */

/**
 * @typedef {object} VisitDetails
 * @property {Visit} visit
 * @property {Visit[]} path Those that it lies in, outermost first.
 * @property {Failure | null} failure
 * @property {Wait | null} wait
 * @property {Attempt[]} attempts The latest, newest first.
 * @property {Payload[]} payloads
 */

/**
 * @typedef {object} Attempt
 * @property {number} number
 * @property {VisitStatus} status
 * @property {number} event The one with its error, or else its first.
 * @property {number} began
 * @property {number | null} ended
 * @property {string | null} error
 */

/**
 * @typedef {object} Payload
 * @property {string} label
 * @property {string} text JSON, or only the start of it.
 * @property {number} bytes The size of the whole.
 * @property {{event: number | null, member: string} | null} rest Where the whole is, if `text` is cut.
 */

/** @typedef {{id: number, type: string, time: number, isFailure: boolean, error: string | null, visit: Visit | null}} HistoryEvent */
/** @typedef {{event: HistoryEvent, failure: Failure | null, payloads: Payload[]}} EventDetails */

/**
 * @template Row
 * @typedef {{total: number, rows: Row[]}} Rows
 */

export {};
