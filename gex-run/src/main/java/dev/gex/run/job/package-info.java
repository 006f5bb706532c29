/** Supervises a running job: its exchanges, its output, when it ends and what the user is told. */
@NullMarked
package dev.gex.run.job;

import org.jspecify.annotations.NullMarked;
