/* Chooses between the edited line, the edited declaration and the line that allocates. */
#include "render/spot.h"

#include "render/wording/phrases.h"

struct spot spot_as_built(const struct report *report, const struct origin *origin)
{
    const struct edit *edits[] = {origin->edit, origin->declaration};
    for (size_t i = 0; i < LENGTH(edits); i++)
        if (edits[i] && edits[i]->side == HEAD && edits[i]->text)
            return (struct spot){edits[i]->path, edits[i]->line};
    const struct source_frame *source = origin->chain.at[0];
    return (struct spot){origin->side == HEAD ? phrase_path(report->source_root, source->file) : NULL,
                         source->line};
}
