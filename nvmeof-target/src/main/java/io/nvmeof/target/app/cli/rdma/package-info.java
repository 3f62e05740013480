/** {@code nvmeof rdma}. Not public API. */
@NullMarked
package io.nvmeof.target.app.cli.rdma;

import org.jspecify.annotations.NullMarked;
