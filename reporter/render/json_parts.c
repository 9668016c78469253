/* Makes the JSON objects for figures, frames and runs. */
#include "render/json_parts.h"

#include "render/wording/phrases.h"

json_t *json_figures(const struct figures *f)
{
    if (!f)
        return json_null();
    return json_pack("{so so so so so so so so so}", "ops", json_figure(f->ops), "allocs",
                     json_figure(f->allocs), "bytes", json_figure(f->bytes), "frees", json_figure(f->frees),
                     "reallocs", json_figure(f->reallocs), "failed", json_figure(f->failed), "netBytes",
                     json_figure(f->net), "peakBytes", json_figure(f->peak), "mappedBytes",
                     json_figure(f->mapped));
}

json_t *json_source_frame(const char *root, const struct source_frame *source)
{
    const struct module *module = source->frame->module;
    return json_pack("{so so so so so}", "function", json_text(source->function->name), "file",
                     json_text(phrase_path(root, source->file)), "line",
                     json_figure(source->file ? source->line : UNKNOWN), "module",
                     json_text(module ? module_name(module) : NULL), "offset",
                     json_figure(module ? (int64_t)source->frame->offset : UNKNOWN));
}

json_t *json_host(const struct run *run)
{
    if (!run)
        return json_null();
    const struct host *host = &run->host;
    return json_pack("{so so so so so so so}", "processor", json_text(host->processor), "logicalCores",
                     json_figure(host->logical_cores), "name", json_text(host->name), "architecture",
                     json_text(host->architecture), "kernel", json_text(host->kernel), "libc",
                     json_text(run->conditions->libc), "allocator", json_text(run->conditions->allocator));
}

json_t *json_build(const struct run *run)
{
    if (!run)
        return json_null();
    json_t *modules = json_array();
    EACH(module, run->modules)
        json_array_append_new(modules, json_pack("{so so}", "path", json_text((*module)->path), "buildId",
                                                 json_text((*module)->build_id)));
    return modules;
}
