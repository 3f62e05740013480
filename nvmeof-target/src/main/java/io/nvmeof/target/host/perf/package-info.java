/**
 * A load generator that can verify what it reads. It runs on a controller's loop, in real or virtual time. Public API.
 */
@NullMarked
package io.nvmeof.target.host.perf;

import org.jspecify.annotations.NullMarked;
