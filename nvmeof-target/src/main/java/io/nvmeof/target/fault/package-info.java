/** Faults on demand: the rules, and the way to add them to a running target. Public API. */
@NullMarked
package io.nvmeof.target.fault;

import org.jspecify.annotations.NullMarked;
