package dev.gex.conformance;

/** How a command ended, and all that it printed. */
public record Outcome(int status, String out, String err) {}
