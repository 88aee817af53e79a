import { z } from "zod";
import { counted } from "../../page/counted.js";
import { calling, daysFromNow, dollars, type ExampleStep } from "../example.js";
import { outputOf, report } from "../result.js";

export const OTHER_ROOM = /\bmake it (?:an? )?(standard|deluxe|suite)\b/i;

const booked = z.object({
  booking: z.string(),
  city: z.string(),
  check_in: z.string(),
  nights: z.number(),
  room_type: z.string(),
  price: z.number(),
});

/** A step that books a room, and proposes another if the refusal asks for one. */
export function hotelStep(title: string, city: string, room: string): ExampleStep {
  const stay = (type: string): object => ({
    city,
    check_in: daysFromNow(31),
    nights: 3,
    room_type: type,
    breakfast: true,
  });
  return {
    id: "hotel",
    title,
    tools: ["book_hotel"],
    needs: [],
    turn(request) {
      if (request.turn === 0) return calling(`Three nights in ${city}.`, "book_hotel", stay(room));
      const result = request.results.at(-1) ?? "";
      const wanted = outputOf(result) === null && OTHER_ROOM.exec(result)?.[1]?.toLowerCase();
      if (wanted) return calling(`Changed to ${wanted}, as asked.`, "book_hotel", stay(wanted));
      return report(request, "The hotel booking", booked, (made) => {
        const dates = `${counted(made.nights, "night")} from ${made.check_in}`;
        return `Hotel: a ${made.room_type} room in ${made.city}, ${dates}, ${dollars(made.price)} (${made.booking}).`;
      });
    },
  };
}
