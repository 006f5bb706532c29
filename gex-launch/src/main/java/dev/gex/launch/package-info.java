/**
 * Joins a job that a cluster's own launcher started, through PMI or PMIx. Each protocol is a {@code Launcher}: a
 * key-value store with a barrier. {@code Session} builds the core's exchanges on that.
 */
@NullMarked
package dev.gex.launch;

import org.jspecify.annotations.NullMarked;
