/** JMH benchmarks. JMH runs inside rank 0 of a real job, whose other ranks are processes that serve it. */
@NullMarked
package dev.gex.benchmarks;

import org.jspecify.annotations.NullMarked;
