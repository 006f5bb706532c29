/**
 * Joins a job that a cluster's own launcher started, through PMI or PMIx. Each protocol is a {@code LauncherClient}: a
 * key-value store with a barrier. {@code LauncherSession} builds the core's exchanges on that.
 */
@NullMarked
package dev.gex.launch;

import org.jspecify.annotations.NullMarked;
