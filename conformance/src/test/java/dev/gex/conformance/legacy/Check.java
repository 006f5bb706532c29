package dev.gex.conformance.legacy;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A static method that every node of a {@link Suite} runs, and that is reported as a test of its own. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@interface Check {
    /** The step of a check that may assume an attached node, a segment of zeros and no traffic. */
    int ATTACHED = 100;

    /** The check's place in start-up, which a process goes through only once. */
    int step() default ATTACHED;

    /** The names of the only transports that run it, if not all do. */
    String[] only() default {};

    int minNodes() default 1;

    int maxNodes() default Integer.MAX_VALUE;
}
