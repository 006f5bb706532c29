/** Starts a job for each benchmark, and GASNet's test programs beside them, and writes tables and charts. */
@NullMarked
package dev.gex.benchmarks.driver;

import org.jspecify.annotations.NullMarked;
