/** What the two partners have said, without the private notices. @param {Message[]} messages */
export const spoken = (messages) => messages.filter(({ role }) => role !== "system");

/** The fewer of the two speakers' turns. A turn is a run of messages by one of them. @param {WorkerSession} session */
export function turns({ messages, pairing }) {
  const onThisVisit = spoken(messages).filter(
    ({ at }) => pairing && Date.parse(at) >= Date.parse(pairing.since),
  );
  const sides = onThisVisit.map(({ role }) => role === "seeker");
  // Runs alternate, so the speaker with fewer has half of them, rounded down.
  return Math.floor(sides.filter((side, index) => side !== sides[index - 1]).length / 2);
}
