/** The HTTP API that shows and changes a running target, its live page and metrics, and a client for it. Internal. */
@NullMarked
package io.nvmeof.target.app.api;

import org.jspecify.annotations.NullMarked;
